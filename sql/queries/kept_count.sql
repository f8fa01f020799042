-- One row: how many baskets the store keeps, less the cancelled ones.
SELECT count(*) - (SELECT count(*) FILTER (len(item_ids) = 0) FROM _baskets WHERE aside) AS baskets
FROM _baskets;
