-- Deletes the items that are in no kept or waiting basket, in no record that was saved for an undo,
-- and not `pinned`. One row a freed id.
DELETE FROM _items
WHERE id NOT IN (
    SELECT unnest(item_ids) FROM _baskets
    UNION SELECT unnest(item_ids) FROM _versions
    UNION SELECT unnest(item_ids) FROM _waiting
    UNION SELECT unnest(item_ids) FROM _fcp_records WHERE monitor < 0
    UNION SELECT unnest(item_ids) FROM _ats_records WHERE monitor < 0
    UNION SELECT unnest(item_ids) FROM _targets WHERE monitor < 0
    UNION SELECT id FROM pinned
)
RETURNING id;
