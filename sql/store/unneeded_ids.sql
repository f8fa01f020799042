-- One row a basket that nothing needs.
SELECT coalesce(t, 0) AS t, coalesce(instant, :none) AS instant, load, len(item_ids) AS size, key
FROM _baskets
WHERE {store/is_unneeded};
