-- One row a monitored pattern: it occurred f times from t_s on, last at t_e, and C_d of those
-- are in its Rqueue. `state` is the paper's class, by the most that the pattern can have; for
-- `fcp-published` it is the paper's estimate that pruning has left at `potential`.
CREATE OR REPLACE VIEW fcp_records AS
SELECT
    monitor.name AS monitor, items, t_s, f, t_e, c_d,
    CASE
        WHEN answer.count IS NOT NULL THEN 'frequent'
        WHEN method = 'fcp-published' THEN 'potential'
        WHEN f - gone + missed >= error * n THEN 'potential'
        ELSE 'infrequent'
    END AS state,
    CASE WHEN method = 'fcp' THEN credit END AS credit
FROM _fcp_records AS record
JOIN _monitors AS monitor ON monitor.id = record.monitor
LEFT JOIN _current_answers AS answer USING (monitor, items)
WHERE f > gone;
