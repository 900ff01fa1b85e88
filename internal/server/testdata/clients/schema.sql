-- What each client's script expects to find.
CREATE SCHEMA shop;
CREATE TABLE parts (id int PRIMARY KEY, code varchar(8) NOT NULL UNIQUE, price numeric(6,2) DEFAULT 1, tags text[]);
CREATE TABLE orders (region text, id bigint, part int REFERENCES parts, at timestamptz, PRIMARY KEY (id, region));
CREATE INDEX orders_by_part ON orders USING hash (part);
CREATE INDEX orders_by_time ON orders (at DESC NULLS LAST, region) INCLUDE (part);
CREATE TABLE shop.notes (id int GENERATED ALWAYS AS IDENTITY, body text);
CREATE VIEW cheap AS SELECT id, code FROM parts WHERE price < 2;
INSERT INTO parts VALUES (1, 'bolt', 1.25, '{a,b}'), (2, 'écrou', 3.50, NULL);
INSERT INTO orders VALUES ('east', 10, 1, '2024-01-02 03:04:05.678+00'), ('west', 11, 2, NULL);
