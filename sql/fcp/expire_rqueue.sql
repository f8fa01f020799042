-- The first half of AdjustStart: deletes the Rqueue rows that have wholly left the window.
DELETE FROM _fcp_rqueue
WHERE monitor = :monitor AND last <= :before;
