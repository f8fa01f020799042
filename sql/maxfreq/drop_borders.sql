-- Deletes the borders whose target is gone.
DELETE FROM _borders
WHERE monitor = :monitor AND target NOT IN (SELECT id FROM _targets WHERE monitor = :monitor);
