-- The latest times of the parts, one row each.
SELECT last_instant FROM parts WHERE last_instant IS NOT NULL ORDER BY last_instant DESC LIMIT $most;
