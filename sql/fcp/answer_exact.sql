-- The answer of an exact monitor. One row a record whose settled count reaches the threshold.
INSERT INTO _answers (monitor, items, count, count_low, count_high, support)
SELECT monitor, items, in_window, in_window, in_window, in_window / :n
FROM _fcp_records
WHERE monitor = :monitor AND in_window >= :threshold AND len(items) <= :largest;
