CREATE TABLE trips AS SELECT * FROM 'trips.csv';
