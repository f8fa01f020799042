-- One row: how many baskets the store keeps.
SELECT count(*) AS baskets FROM _baskets WHERE NOT (aside AND len(item_ids) = 0);
