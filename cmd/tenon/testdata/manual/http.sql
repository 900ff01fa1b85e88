CREATE TABLE orders (id int PRIMARY KEY, part int, amount numeric(9, 2));
