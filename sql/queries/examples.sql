-- One row for each of the newest baskets of `span` that hold all of some items.
SELECT t, key AS id, time, attributes, item_ids
FROM span
WHERE holds
ORDER BY instant DESC, t DESC
LIMIT :most;
