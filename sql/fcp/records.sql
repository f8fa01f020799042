-- A monitor's records, to go on from. One row a record.
SELECT id, item_ids, t_e, tail_start, tail_count, since, in_window, in_block, credit, capped_at
FROM _fcp_records
WHERE monitor = :monitor
ORDER BY id;
