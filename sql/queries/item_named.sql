-- One row an item that has this label, in any letter case, unless an item has it for its name.
SELECT item
FROM _labels
WHERE lower(label) = lower(:text) AND NOT EXISTS (FROM _items WHERE name = :text)
ORDER BY item;
