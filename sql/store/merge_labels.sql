-- Stores what to show for items; the newest label wins. One `incoming` row an item.
MERGE INTO _labels USING incoming ON _labels.item = incoming.item
WHEN MATCHED AND _labels.label <> incoming.label THEN UPDATE SET label = incoming.label
WHEN NOT MATCHED THEN INSERT (item, label) VALUES (incoming.item, incoming.label);
