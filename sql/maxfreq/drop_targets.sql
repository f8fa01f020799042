-- Deletes the targets that have no settled border and are not in the answer.
-- The next commit finds them again if they matter.
DELETE FROM _targets
WHERE monitor = :monitor
    AND id NOT IN (SELECT target FROM _borders WHERE monitor = :monitor AND p <= :settled)
    AND items NOT IN (SELECT items FROM _answers WHERE monitor = :monitor);
