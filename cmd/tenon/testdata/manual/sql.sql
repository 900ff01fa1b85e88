CREATE TABLE orders (part int, at timestamptz);
