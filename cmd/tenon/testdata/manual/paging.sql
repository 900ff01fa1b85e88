CREATE TABLE orders (id int PRIMARY KEY, part int, amount numeric(9, 2));
CREATE TABLE lines (order_id int, n int, PRIMARY KEY (order_id, n));
