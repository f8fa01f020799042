-- One row: the first and last position among the baskets of a span. The last is 0 if it has none.
SELECT coalesce(min(t), 1) AS first, coalesce(max(t), 0) AS last
FROM _baskets
WHERE t > :after AND t <= :end
    AND (CAST(:since AS BIGINT) IS NULL OR instant >= :since)
    AND (CAST(:until AS BIGINT) IS NULL OR instant < :until);
