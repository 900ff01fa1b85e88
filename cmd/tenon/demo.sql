-- 200,000 customers in five regions.
CREATE TABLE customers AS
SELECT id, 'Customer ' || id AS name,
       (ARRAY['Africa', 'Americas', 'Asia', 'Europe', 'Oceania'])[1 + id % 17 % 5] AS region
FROM generate_series(1, 200000) AS id;

-- 10,000 parts.
CREATE TABLE parts AS
SELECT id, (ARRAY['ash', 'birch', 'oak', 'walnut'])[1 + id % 7 % 4] AS wood,
       ((100 + id * 37 % 9900) * 0.01)::numeric(6,2) AS price
FROM generate_series(1, 10000) AS id;

-- Five million orders.
CREATE TABLE orders AS
SELECT id, (1 + id * id % 199999)::int AS customer, (1 + id * 7919 % 10000)::int AS part,
       (1 + id % 9)::int AS quantity, DATE '2025-01-01' + (id % 365)::int AS day
FROM generate_series(1, 5000000::bigint) AS id;

-- Join all three: what does each region spend?
SELECT c.region, count(*) AS orders, sum(o.quantity * p.price) AS revenue
FROM orders o
JOIN customers c ON c.id = o.customer
JOIN parts p ON p.id = o.part
GROUP BY c.region
ORDER BY revenue DESC;

-- An anti join: how many customers have never ordered?
SELECT count(*) AS idle_customers
FROM customers c
WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer = c.id);

-- A correlated subquery, which becomes a join: orders above their part's average.
SELECT p.wood, count(*) AS large_orders
FROM orders o JOIN parts p ON p.id = o.part
WHERE o.quantity > (SELECT avg(quantity) FROM orders WHERE part = p.id)
GROUP BY p.wood
ORDER BY p.wood;

-- The best customer for walnut in each region, in December.
SELECT DISTINCT ON (c.region) c.region, c.name, sum(o.quantity * p.price) AS spent
FROM orders o
JOIN customers c ON c.id = o.customer
JOIN parts p ON p.id = o.part
WHERE p.wood = 'walnut' AND o.day >= DATE '2025-12-01'
GROUP BY c.region, c.name
ORDER BY c.region, spent DESC, c.name;
