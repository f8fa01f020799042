-- One row a closed segment of a record: it holds `ac` occurrences, from `start` to `last`, and
-- the occurrence at `ct` began the next one. For `fcp-published`, `last` is the latest that the
-- paper reckons it can be. A `late` segment came after later ones, and has no `ct`.
CREATE OR REPLACE VIEW fcp_rqueue AS
SELECT
    monitor.name AS monitor, items, ct, ac,
    ['change', 'size', 'block', 'period', 'late'][cause + 1] AS cause, start, last
FROM _fcp_rqueue AS queue
JOIN _fcp_records AS record ON record.monitor = queue.monitor AND record.id = queue.record
JOIN _monitors AS monitor ON monitor.id = queue.monitor
WHERE f > gone;
