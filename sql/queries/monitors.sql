-- One row a monitor, in the order in which they were added.
SELECT
    name, method, settings AS options, t, n AS window_size,
    (SELECT count(*) FROM _answers WHERE monitor = id) AS itemsets, complete_to_size, partial
FROM _monitors
ORDER BY id;
