-- One row for each load that has baskets of an earlier one: how many, how many of them with
-- other items, and one such key.
WITH versions AS (
    SELECT key, load, bit_xor(DISTINCT hash(item)) AS items
    FROM (
        SELECT key, load, unnest(item_ids) AS item
        FROM parts SEMI JOIN (FROM split WHERE first_load < last_load) USING (key)
    )
    GROUP BY key, load
), compared AS (
    SELECT key, load, items <> lag(items) OVER (PARTITION BY key ORDER BY load) AS changed
    FROM versions
)
SELECT load, count(*) AS shared, count(*) FILTER (changed), min(key) FILTER (changed)
FROM compared
WHERE changed IS NOT NULL
GROUP BY load
ORDER BY load;
