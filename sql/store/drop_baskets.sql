-- Deletes the baskets that nothing needs, by t or by time.
DELETE FROM _baskets
WHERE t <= :after AND (instant IS NULL OR instant < :since);
