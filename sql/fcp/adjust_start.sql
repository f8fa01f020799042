-- The paper's AdjustStart: deletes the Rqueue rows that have wholly left the window, by their
-- position or by their period. One row a deleted segment, which its record's f and C_d then lose.
DELETE FROM _fcp_rqueue
WHERE monitor = :monitor AND (last <= :left OR period < :first)
RETURNING record, last, coalesce(ct, 0) AS ct, ac;
