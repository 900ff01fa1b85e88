-- What does each region spend?
SELECT r.name AS region, count(*) AS orders, sum(o.quantity * p.price) AS revenue
FROM orders o
JOIN parts p ON p.id = o.part
JOIN customers c ON c.id = o.customer
JOIN regions r ON r.id = c.region
GROUP BY r.name
ORDER BY revenue DESC;
