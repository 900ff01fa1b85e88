-- The log holds what this did: new, deleted and moved rows, a file that is gone, and an entry in the bucket.
UPDATE dim SET name = 'other' WHERE k = 2;
DELETE FROM fact WHERE n = 5 AND k > 4;
DELETE FROM days WHERE n > 1;
INSERT INTO days VALUES ('2024-01-03', 7);
VACUUM days;
CREATE TABLE notes AS SELECT i, repeat(i::text, 15000) AS note FROM generate_series(1, 9) i;
GRANT SELECT ON total TO reader;
