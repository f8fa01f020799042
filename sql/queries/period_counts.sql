-- One row a period in which a record has counted occurrences: those of its Rqueue, and its tail.
SELECT period, CAST(sum(ac) AS BIGINT) AS count
FROM (
    SELECT period, ac FROM _fcp_rqueue WHERE monitor = :monitor AND record = :record
    UNION ALL
    SELECT tail_period, f - c_d FROM _fcp_records WHERE monitor = :monitor AND id = :record
)
GROUP BY period;
