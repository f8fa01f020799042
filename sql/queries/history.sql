-- An itemset's support in `span`. One row a step that has baskets, counted back from :last, which
-- is a basket's number or, if :by_time, microseconds on the store's clock.
SELECT
    max(t) AS t,
    if(:by_time, make_timestamp(:last + 1 - (back + 1) * :step), min(time)) AS time,
    count(*) AS n,
    count(*) FILTER (holds) AS count,
    count / n AS support,
    'baskets' AS source
FROM (SELECT *, (:last - if(:by_time, epoch_us(time), t)) // :step AS back FROM span)
WHERE back IS NOT NULL
GROUP BY back
ORDER BY back DESC;
