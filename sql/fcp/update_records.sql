-- Stores what the kernel has counted. One `incoming` row a record that has changed.
UPDATE _fcp_records AS record SET
    t_s = incoming.t_s,
    f = incoming.f,
    t_e = incoming.t_e,
    c_d = incoming.c_d,
    tail_start = incoming.tail_start,
    tail_period = incoming.tail_period,
    gone = incoming.gone,
    missed = incoming.missed,
    pinned = incoming.pinned,
    in_block = incoming.in_block,
    credit = incoming.credit,
    capped_at = incoming.capped_at
FROM incoming
WHERE record.monitor = :monitor AND record.id = incoming.id;
