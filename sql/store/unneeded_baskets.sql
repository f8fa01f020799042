-- One row a load with baskets that nothing needs: their highest t and instant, and how many there
-- are: in all, with a t, and with an id.
SELECT
    coalesce(max(t), 0) AS t, coalesce(max(instant), :none) AS instant, load,
    count(*) AS baskets, count(t) AS numbered, count(key) AS keyed
FROM _baskets
WHERE {store/is_unneeded}
GROUP BY load;
