-- Adds late occurrences to the Rqueue, and takes retracted ones out. One `incoming` row is some at
-- or after the position `start`, in a period from :first to :last. They belong to the record's last
-- segment in that period to begin by then; where there is none they make one, of the cause `late`.
MERGE INTO _fcp_rqueue AS queue
USING (
    SELECT
        incoming.record, incoming.period, own.start AS own_start,
        min(incoming.start) AS start, max(incoming.last) AS last, sum(incoming.ac) AS ac
    FROM incoming
    ASOF LEFT JOIN (
        SELECT record, period, start
        FROM _fcp_rqueue
        WHERE monitor = :monitor AND period BETWEEN :first AND :last
    ) AS own
        ON own.record = incoming.record AND own.period = incoming.period
            AND incoming.start >= own.start
    GROUP BY ALL
) AS change
ON queue.monitor = :monitor AND queue.period BETWEEN :first AND :last
    AND queue.record = change.record AND queue.period = change.period
    AND queue.start = change.own_start
WHEN MATCHED AND queue.ac + change.ac = 0 THEN DELETE
WHEN MATCHED THEN UPDATE SET ac = queue.ac + change.ac, last = greatest(queue.last, change.last)
WHEN NOT MATCHED AND change.ac > 0 THEN INSERT (monitor, record, period, start, last, ac, cause)
    VALUES (:monitor, change.record, change.period, change.start, change.last, change.ac, 4);
