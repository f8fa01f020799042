-- The second half of AdjustStart: t_s, f and C_d follow from the rows that are left and the tail.
UPDATE _fcp_records AS record
SET t_s = adjusted.t_s, c_d = adjusted.c_d, f = adjusted.c_d + record.tail_count
FROM (
    SELECT id, coalesce(queue.start, tail_start) AS t_s, coalesce(queue.total, 0) AS c_d
    FROM _fcp_records
    LEFT JOIN (
        SELECT record AS id, min(start) AS start, sum(ac) AS total
        FROM _fcp_rqueue
        WHERE monitor = :monitor
        GROUP BY record
    ) AS queue USING (id)
    WHERE monitor = :monitor
) AS adjusted
WHERE record.monitor = :monitor AND record.id = adjusted.id;
