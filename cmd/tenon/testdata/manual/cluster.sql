CREATE TABLE orders (id int PRIMARY KEY, part int, amount numeric(9, 2));
CREATE TABLE parts (id int PRIMARY KEY, name text, price numeric(9, 2));
CREATE TABLE clicks (at timestamptz) WITH (time_column = 'at', partition_by = 'day');
