-- One row a monitor: its settings and position, and the size of its answer.
SELECT
    name, method, "window", min_support, settings, t, n AS window_size, threshold, period, exact,
    (SELECT count(*) FROM _current_answers WHERE monitor = _monitors.id) AS itemsets,
    complete_to_size, way, path, recounted, partial, unapplied, state
FROM _monitors
ORDER BY id;
