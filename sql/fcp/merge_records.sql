-- Stores what the kernel has counted. One `incoming` row a live record; a stored record that is
-- not among them ran out of credit, or was begun again under a new id, and is marked as ended.
MERGE INTO _fcp_records AS record
USING incoming ON record.monitor = :monitor AND record.id = incoming.id
WHEN MATCHED THEN UPDATE SET
    t_e = incoming.t_e,
    tail_start = incoming.tail_start,
    tail_count = incoming.tail_count,
    since = incoming.since,
    in_window = incoming.in_window,
    in_block = incoming.in_block,
    credit = incoming.credit,
    capped_at = incoming.capped_at,
    missed = incoming.missed
WHEN NOT MATCHED BY SOURCE AND record.monitor = :monitor THEN UPDATE SET ended = true
WHEN NOT MATCHED THEN INSERT (
    monitor, id, items, item_ids, t_e, tail_start, tail_count,
    since, in_window, in_block, credit, capped_at, missed, ended
) VALUES (
    :monitor, incoming.id, incoming.items, incoming.item_ids,
    incoming.t_e, incoming.tail_start, incoming.tail_count, incoming.since, incoming.in_window,
    incoming.in_block, incoming.credit, incoming.capped_at, incoming.missed, false
);
