-- Deletes the records that have `ended` for want of credit, and those with no occurrence after the
-- :horizon or, without one, in the window. One row a deleted record.
DELETE FROM _fcp_records
WHERE monitor = :monitor AND (
    id IN (SELECT id FROM ended) OR coalesce(t_e <= :horizon, f = gone AND pinned = 0)
)
RETURNING id;
