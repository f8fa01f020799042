-- One row for each of some names: its id, or -1 if the store has no such item.
SELECT coalesce(id, -1) AS id FROM (SELECT unnest(:names) AS name) LEFT JOIN _items USING (name);
