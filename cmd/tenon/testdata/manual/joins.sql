CREATE TABLE clicks (at int);
CREATE TABLE campaigns (starts int, ends int);
CREATE TABLE stays (room int, starts int, ends int);
CREATE TABLE readings (t int);
CREATE TABLE trades (sym text, at timestamptz);
CREATE TABLE quotes (sym text, at timestamptz);
CREATE TABLE visits (country text);
