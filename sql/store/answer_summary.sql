-- One row a monitor: how large its answer is, and what it lacks.
SELECT
    name, n, complete_to_size, unapplied,
    (SELECT count(*) FROM _answers WHERE monitor = _monitors.id) AS itemsets
FROM _monitors
ORDER BY id;
