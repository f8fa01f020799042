-- One row: the highest number and the latest instant of the kept baskets up to a point.
SELECT max(t) AS number, max(instant) AS instant
FROM _baskets
WHERE t <= :end AND NOT aside AND (CAST(:until AS BIGINT) IS NULL OR instant < :until);
