-- One row a border: the itemset is `present` in, or `absent` from, x of the y baskets from p on.
CREATE OR REPLACE VIEW borders AS
SELECT
    monitor.name AS monitor, items, CASE WHEN absent THEN 'absent' ELSE 'present' END AS kind,
    p, at_t - before AS x, t - p + 1 AS y
FROM _borders AS border
JOIN _targets AS target ON target.monitor = border.monitor AND target.id = border.target
JOIN _monitors AS monitor ON monitor.id = border.monitor;
