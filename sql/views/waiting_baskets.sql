-- One row a basket that does not count yet, because the stream has not reached its time.
CREATE OR REPLACE VIEW waiting_baskets AS
SELECT list_sort(list(name) FILTER (name IS NOT NULL)) AS items, key AS id, time, load
FROM (SELECT *, unnest(list_append(item_ids, NULL)) AS item_id FROM _waiting) AS basket
LEFT JOIN _items AS item ON item.id = basket.item_id
GROUP BY step, place, key, time, load;
