CREATE TABLE trips (at timestamptz, id int, zone text, "Fare" float8, riders bigint) WITH (time_column = 'at');
INSERT INTO trips VALUES
  ('2031-05-05 01:00Z', 1, 'N', 10, 1), ('2031-05-05 23:30Z', 2, 'S', 20.5, 2), ('2031-05-06 07:08:09.123Z', 3, 'N', 5, 4),
  ('2031-05-08 12:00Z', 10, NULL, NULL, 3), ('2031-06-01 00:00Z', 20, 'W', 1.5, NULL);
CREATE TABLE "Old" (__time timestamp, id text, "Name" text, price numeric(6,2), day date, ok bool, tags text[]);
INSERT INTO "Old" VALUES ('2030-01-01', '3', 'three', 1.50, '2030-01-02', true, '{a,b}'), ('2030-01-02', 'x', 'ex', 2, NULL, false, NULL);
CREATE TABLE lookup.zones AS SELECT * FROM (VALUES ('N', 'North'), ('S', 'South'), ('E', 'East')) z (k, v);
CREATE VIEW halves AS SELECT 1.5 / 3 = 0.5 AS exact, pg_typeof(1.5)::text AS kind, at FROM trips WHERE id = 1;
