-- Deletes the items that are in no kept basket and not `pinned`. One row a freed id.
DELETE FROM _items
WHERE id NOT IN (SELECT unnest(item_ids) FROM _baskets UNION SELECT id FROM pinned)
RETURNING id;
