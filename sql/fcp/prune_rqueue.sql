-- Deletes the Rqueue rows whose record is gone.
DELETE FROM _fcp_rqueue
WHERE monitor = :monitor AND record NOT IN (SELECT id FROM _fcp_records WHERE monitor = :monitor);
