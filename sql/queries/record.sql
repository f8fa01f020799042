-- One row if a monitor has a record of these items: its id, and the position it has counted since.
SELECT id, since FROM _fcp_records WHERE monitor = :monitor AND items = :names;
