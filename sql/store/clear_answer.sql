-- Deletes a monitor's answer, to make way for the next.
DELETE FROM _answers WHERE monitor = :monitor;
