-- The answer of an `sw` monitor. One row a record whose upper bound reaches the threshold.
INSERT INTO _answers (monitor, items, count, count_low, count_high, support)
SELECT
    monitor, items, in_window, in_window, in_window + missed,
    in_window / :n
FROM _sw_records JOIN names USING (id)
WHERE monitor = :monitor AND in_window > 0 AND in_window + missed >= :threshold
    AND len(items) <= :largest;
