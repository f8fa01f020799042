-- One row a kept basket. One that is `set_aside` passed --max-basket and counts nowhere.
-- A row that is set aside without items stands for a cancelled basket, and is left out.
CREATE OR REPLACE VIEW baskets AS
SELECT t, coalesce(named.items, []) AS items, key AS id, time, attributes, load, aside AS set_aside,
    make_timestamp(instant) AS time_utc
FROM _baskets
LEFT JOIN (
    SELECT row, list_sort(list(name)) AS items
    FROM (SELECT rowid AS row, unnest(item_ids) AS id FROM _baskets) JOIN _items USING (id)
    GROUP BY row
) AS named ON named.row = _baskets.rowid
WHERE NOT (aside AND len(item_ids) = 0);
