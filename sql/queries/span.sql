-- The table `span` of the statements that name it. One row a basket that counts.
SELECT t, item_ids, key, instant, time, attributes
FROM _baskets
WHERE t > :after AND t <= :end AND NOT aside
    AND (CAST(:since AS BIGINT) IS NULL OR instant >= :since)
    AND (CAST(:until AS BIGINT) IS NULL OR instant < :until);
