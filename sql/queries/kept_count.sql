-- One row: how many baskets the store keeps.
SELECT count(*) AS baskets FROM _baskets;
