CREATE TABLE parts (id int PRIMARY KEY, name text, price numeric(9, 2));
CREATE TABLE sales (id bigint PRIMARY KEY, at timestamptz, price numeric(9, 2));
