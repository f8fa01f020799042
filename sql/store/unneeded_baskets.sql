-- One row a load with baskets that nothing needs: their highest t and instant; how many there
-- are in all, with a t, and with an id; and their lowest t.
SELECT
    coalesce(max(t), 0) AS t, coalesce(max(instant), :none) AS instant, load,
    count(*) AS baskets, count(t) AS numbered, count(key) AS keyed,
    coalesce(min(t), 0) AS first
FROM _baskets
WHERE {store/is_unneeded}
GROUP BY load;
