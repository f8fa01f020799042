-- One row for each of the newest baskets of `span` that hold all of some items.
SELECT t, key AS id, time, attributes, item_ids
FROM span
WHERE list_has_all(item_ids, :item_ids)
ORDER BY instant DESC, t DESC
LIMIT :most;
