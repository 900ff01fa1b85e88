-- The files that any page may read. A page's own fixture follows this one.
CREATE TEMP VIEW some_orders AS SELECT * FROM (VALUES (1, 1, 9.50), (2, 2, 1.25)) t (id, part, amount);
COPY (TABLE some_orders) TO 'orders.csv' (HEADER);
COPY (TABLE some_orders) TO 'prices.csv.gz' (HEADER);
COPY (TABLE some_orders) TO 'events.jsonl';
COPY (TABLE some_orders) TO 'may.jsonl.gz';
COPY (TABLE some_orders) TO 'june.jsonl.gz';
COPY (SELECT 1 AS id, 'bolt' AS name) TO 'parts/1.parquet';
COPY (SELECT 'NZ' AS code, 'New Zealand' AS name) TO 'countries.csv' (HEADER);
COPY (SELECT 'N1' AS code, 'North' AS name) TO 'zones.csv' (HEADER);
COPY (SELECT timestamptz '2026-01-01 10:00Z' AS __time, 'N' AS zone, 9.50 AS fare) TO 'trips.csv' (HEADER);
