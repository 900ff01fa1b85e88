-- The checkpoint holds what this made.
CREATE TABLE dim (k int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text) WITH (distribution = 'broadcast');
INSERT INTO dim (name) SELECT 'name ' || i FROM generate_series(1, 9) i;
CREATE TABLE fact (n int, k int) WITH (distribution = 'hash', distribute_by = 'k', partitions = 2, replicas = 1);
INSERT INTO fact SELECT i / 100, i % 9 + 1 FROM generate_series(1, 17000) i;
DELETE FROM fact WHERE n = 3;
CREATE TABLE days (at date, n int) WITH (time_column = 'at', rules = '[{"type": "loadForever", "tieredReplicants": {"hot": 1}}]');
INSERT INTO days SELECT date '2024-01-01', i / 100 FROM generate_series(1, 17000) i;
CREATE MATERIALIZED VIEW total AS SELECT name, sum(n) FROM fact JOIN dim USING (k) GROUP BY name;
CREATE USER reader;
