BEGIN;

CREATE TABLE regions (id int PRIMARY KEY, name text NOT NULL);
INSERT INTO regions VALUES (1, 'Africa'), (2, 'Americas'), (3, 'Asia'), (4, 'Europe'), (5, 'Oceania');

CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL, region int REFERENCES regions);
INSERT INTO customers SELECT n, 'Customer ' || n, 1 + n * n % 23 % 5 FROM generate_series(1, 20000) AS n;

CREATE TABLE parts (id int PRIMARY KEY, wood text NOT NULL, price numeric(6,2) NOT NULL);
INSERT INTO parts
SELECT n, (ARRAY['ash', 'birch', 'oak', 'walnut'])[1 + n % 7 % 4], (100 + n * 37 % 9900) * 0.01 FROM generate_series(1, 1000) AS n;

CREATE TABLE orders (id bigint PRIMARY KEY, customer int REFERENCES customers, part int REFERENCES parts, quantity int, day date);
INSERT INTO orders
SELECT n, 1 + n * n % 19997, 1 + n * 7919 % 1000, 1 + n % 9, DATE '2025-01-01' + floor(sqrt(n * 0.666))::int
FROM generate_series(1, 200000::bigint) AS n;

CREATE MATERIALIZED VIEW sales_by_wood AS
SELECT p.wood, count(*) AS orders, sum(o.quantity * p.price) AS revenue FROM orders o JOIN parts p ON p.id = o.part GROUP BY p.wood;

COMMIT;
