CREATE TABLE sales AS SELECT date '2026-01-01' + 60 * n AS day, n AS amount FROM generate_series(0, 2) n;
CREATE TABLE prices (id int, part int, amount numeric(9, 2));
COPY sales TO 's3://lake/sales' (FORMAT parquet, PARTITION_BY (day));
