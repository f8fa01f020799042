-- Deletes the Rqueue rows of the records that have `ended`.
DELETE FROM _fcp_rqueue WHERE monitor = :monitor AND record IN (SELECT id FROM ended);
