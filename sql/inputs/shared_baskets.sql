-- One row for each load that has baskets of an earlier one: how many; how many of them with other
-- items; how many also with other attributes or a time over $pause apart; and one such key.
WITH versions AS (
    SELECT
        key, load, bit_xor(DISTINCT hash(item)) AS items, min(instant) AS instant,
        min(attributes) AS attributes
    FROM (
        SELECT key, load, instant, hash(attributes) AS attributes, unnest(item_ids) AS item
        FROM parts SEMI JOIN (FROM split WHERE first_load < last_load) USING (key)
    )
    GROUP BY key, load
), compared AS (
    SELECT
        key, load, items <> lag(items) OVER earlier AS changed,
        attributes <> lag(attributes) OVER earlier
            OR abs(instant - lag(instant) OVER earlier) > $pause AS strange
    FROM versions
    WINDOW earlier AS (PARTITION BY key ORDER BY load)
)
SELECT
    load, count(*) AS shared, count(*) FILTER (changed), count(*) FILTER (changed AND strange),
    arg_max(key, coalesce(strange, false)) FILTER (changed)
FROM compared
WHERE changed IS NOT NULL
GROUP BY load
ORDER BY load;
