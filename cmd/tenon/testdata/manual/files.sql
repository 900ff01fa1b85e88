CREATE TABLE orders (id int PRIMARY KEY, part int, amount numeric(9, 2));
CREATE TABLE sales AS SELECT date '2026-01-01' + 60 * n AS day, n AS amount FROM generate_series(0, 2) n;
