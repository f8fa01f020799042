-- An itemset's support in `span`, and in the later periods that the Rqueue has counted, `queued`.
-- One row a step that has baskets, counted back from :last, which is a basket's number or, if
-- :by_time, microseconds on the store's clock.
SELECT
    max(t) AS t,
    if(:by_time, make_timestamp(:last + 1 - (back + 1) * :step), min(time)) AS time,
    CAST(sum(baskets) AS BIGINT) AS n,
    CAST(sum(holders) AS BIGINT) AS count,
    count / n AS support,
    if(bool_or(is_queued), 'rqueue', 'baskets') AS source
FROM (
    SELECT *, (:last - if(:by_time, epoch_us(time), t)) // :step AS back
    FROM (
        SELECT t, time, 1 AS baskets, CAST(holds AS INT) AS holders, false AS is_queued FROM span
        UNION ALL
        SELECT t, make_timestamp(first), n, count, true FROM queued
    )
)
WHERE back IS NOT NULL
GROUP BY back
ORDER BY back DESC;
