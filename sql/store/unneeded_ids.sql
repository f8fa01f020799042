-- One row a basket that nothing needs, with a t from :first to :last; 0 stands for none.
SELECT coalesce(t, 0) AS t, coalesce(instant, :none) AS instant, load, len(item_ids) AS size, key
FROM _baskets
WHERE (t BETWEEN :first AND :last OR (t IS NULL AND :first = 0)) AND {store/is_unneeded};
