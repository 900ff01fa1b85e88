CREATE OR REPLACE TABLE sites (id int PRIMARY KEY, region text);
INSERT INTO sites VALUES (0, 'north'), (1, 'south'), (2, 'north');

CREATE OR REPLACE TABLE visits (at timestamp, site int, seconds int) WITH (time_column = 'at');
INSERT INTO visits
SELECT timestamp '2025-01-01' + n * interval '5 hours 7 minutes 11 seconds', n % 3, 10 + n / 20 + n * n % 17
FROM generate_series(0, 499) n;

CREATE SCHEMA IF NOT EXISTS reports;
CREATE OR REPLACE VIEW reports.stays AS SELECT at AS __time, region, seconds FROM visits JOIN sites ON id = site;
