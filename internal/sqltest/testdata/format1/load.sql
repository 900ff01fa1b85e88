-- Every encoding, index layout and catalog entry of format 1.
CREATE SCHEMA shop;
CREATE TABLE shop.everything (
  id int GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 1000), b boolean, s smallint DEFAULT 2 + 3, big bigint,
  f4 real, f8 double precision, n numeric(9, 2), wide numeric(38, 3), bare numeric, t text NOT NULL UNIQUE, v varchar(5),
  c char(3), y bytea, u uuid, d date, tm time, ts timestamp(0), tz timestamptz, i interval, j json, jb jsonb, a text[],
  PRIMARY KEY (id DESC));
INSERT INTO shop.everything (b, s, big, f4, f8, n, wide, bare, t, v, c, y, u, d, tm, ts, tz, i, j, jb, a) VALUES
  (true, -300, 9223372036854775807, 0.1, 'NaN', 1.5, 12345678901234567890123456789.001, 0.125, 'tag 1', 'é', 'a', '\x00ff',
   'f0000000-0000-0000-0000-000000000001', '2024-02-29', '01:02:03', '1969-12-31 23:59:59', '2024-01-01 00:00+02', '1 mon 2 days',
   '{"b" : 1}', '{"b": [1, 2.50]}', '{x,NULL}'),
  (false, 300, -1, -0.5, -2, -1, -1, 100000, 'tag 2', '', 'abc', '\x', '00000000-0000-0000-0000-000000000002', 'infinity', '24:00',
   '2000-01-01', '-infinity', '-1 hour', 'null', '"s"', '{}');
INSERT INTO shop.everything (t) VALUES ('tag 0'), ('gone');
CREATE INDEX ON shop.everything USING hash (u, f8);
CREATE TABLE events (n int, tag text REFERENCES shop.everything (t));
CREATE INDEX ON events USING hash (n);
INSERT INTO events SELECT i, nullif('tag ' || i % 4, 'tag 3') FROM generate_series(1, 17000) i;
INSERT INTO events VALUES (5, 'tag 2'), (5, 'tag 0'), (90, NULL), (200, NULL);
CREATE TABLE clicks (at timestamptz, n int, url text, note text)
  WITH (time_column = 'at', partition_by = 'month', sort_by = 'url DESC, at', retention = '4000 years');
CREATE INDEX ON clicks USING bitmap (url);
CREATE INDEX ON clicks USING bitmap (n);
INSERT INTO clicks SELECT timestamptz '2024-01-30 00:00Z' + i * interval '1 minute', nullif(i / 9, 3), '/page/' || i % 3,
  CASE WHEN i < 2880 THEN 'a note long enough to be compressed, number ' || i END FROM generate_series(1, 17000) i;
CREATE TABLE sampled (k int PRIMARY KEY);
INSERT INTO sampled SELECT generate_series(1, 140000);
CREATE TABLE spread (direct int UNIQUE, ranked int UNIQUE);
INSERT INTO spread VALUES (3, 0), (1, 50), (4, 100);
CREATE TABLE lookup.names AS SELECT t AS k, upper(t) AS v FROM shop.everything;
CREATE VIEW named (id, name) AS SELECT id, lookup(t, 'names', 'none') FROM shop.everything;
CREATE INDEX latest ON events (n DESC NULLS LAST) INCLUDE (tag);
CREATE USER reader PASSWORD 'not a secret';
GRANT SELECT ON named TO reader;
CREATE MATERIALIZED VIEW tallies AS
  SELECT k % 3 AS third, count(*), count(DISTINCT ranked) AS ranks, sum(ranked::float8), avg(k), min(ranked), max(k::text) FROM sampled FULL JOIN spread ON direct = k + 1 WHERE k < 200 OR k IS NULL GROUP BY 1;
CREATE MATERIALIZED VIEW near AS
  SELECT a.direct, b.ranked, a.direct NOT IN (SELECT ranked FROM spread) AS absent FROM spread a LEFT JOIN spread b ON b.direct BETWEEN a.direct + 1 AND a.direct + 2;
CREATE MATERIALIZED VIEW ever WITH (keep_history) AS SELECT DISTINCT url FROM clicks;
BEGIN; CREATE SUBSCRIPTION dormant CONNECTION 'kafka://127.0.0.1:9' PUBLICATION clicks WITH (table = 'clicks', start = '{"0": 5}'); ALTER SUBSCRIPTION dormant DISABLE; COMMIT;
DELETE FROM events WHERE n % 100 = 0;
DELETE FROM shop.everything WHERE t = 'gone';
