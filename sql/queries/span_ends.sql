-- One row: the first and last number and time in `span`.
SELECT min(t) AS first_t, max(t) AS last_t, min(time) AS first_time, max(time) AS last_time
FROM span;
