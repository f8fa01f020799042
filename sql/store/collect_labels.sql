-- Deletes the labels of items that neither the dictionary nor a snapshot names.
DELETE FROM _labels
WHERE item NOT IN (SELECT name FROM _items UNION SELECT unnest(items) FROM _snapshot_itemsets);
