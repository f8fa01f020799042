-- One row a load: how many of the kept baskets it brought first, with and without a t.
SELECT
    coalesce(first.load, _baskets.load) AS load, count(t) AS numbered,
    count(*) - count(t) AS unnumbered, min(t) AS first_t
FROM _baskets LEFT JOIN (FROM _versions WHERE step = 0) AS first USING (key)
GROUP BY ALL;
