-- One row a snapshot that a span's own baskets ended, with t counted from the span's start.
SELECT id, t - :before AS t, n, period, complete_to_size
FROM _snapshots
WHERE monitor = :monitor AND t >= :before;
