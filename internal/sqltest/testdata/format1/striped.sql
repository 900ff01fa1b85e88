-- A run whose two segments are stored a column at a time, with integers of three bytes.
CREATE TABLE striped AS SELECT i AS n, (i * 97 % 100003)::int AS triple, i % 7 AS small FROM generate_series(1, 140000) i;
VACUUM;
