-- Empties baskets, which then count nowhere. One `incoming` row a key, with the load that does it.
UPDATE _baskets SET item_ids = [], aside = true, load = incoming.load
FROM incoming
WHERE _baskets.key = incoming.key;
