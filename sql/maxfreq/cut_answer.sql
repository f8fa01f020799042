-- Deletes the sizes of an answer that are not whole.
DELETE FROM _answers WHERE monitor = :monitor AND len(items) > :largest;
