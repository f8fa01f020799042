-- Deletes the records that have ended, or whose last occurrence has left the window.
-- One row a deleted record.
DELETE FROM _fcp_records
WHERE monitor = :monitor AND (ended OR t_e <= :horizon)
RETURNING id;
