-- One row an item of a kept basket. Unlike `baskets`, it can find an item without naming the others.
-- A cancelled basket has no items, and so no row.
CREATE OR REPLACE VIEW basket_items AS
SELECT t, item.name AS item, key AS id, time, attributes, load, aside AS set_aside,
    make_timestamp(instant) AS time_utc
FROM (SELECT *, unnest(item_ids) AS item_id FROM _baskets) AS basket
JOIN _items AS item ON item.id = basket.item_id;
