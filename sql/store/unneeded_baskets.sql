-- One row: how many baskets `drop_baskets` would delete, and their newest t and instant.
SELECT count(*), max(t), max(instant)
FROM _baskets
WHERE t <= :after AND (instant IS NULL OR instant < :since);
