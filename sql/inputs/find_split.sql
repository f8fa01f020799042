-- One row for each basket that has several parts. With $replace, only the last load that has a
-- basket counts.
CREATE OR REPLACE TABLE split AS
SELECT
    key,
    min(place) AS place,
    if($replace, arg_min(instant, (-load, instant)), min(instant)) AS instant,
    max(last_instant) - min(instant) AS apart,
    min(load) AS first_load,
    max(load) AS last_load
FROM parts
WHERE key IN (SELECT key FROM parts WHERE key IS NOT NULL GROUP BY key HAVING count(*) > 1)
GROUP BY key;
