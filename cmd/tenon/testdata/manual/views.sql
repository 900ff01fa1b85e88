CREATE TABLE clicks (at timestamptz, url text, user_id int);
CREATE TABLE users (id int PRIMARY KEY, name text, country text);
