-- The answer of an approximate monitor. One row a record whose upper bound reaches the threshold.
-- Only the head segment can straddle the window's start; its first occurrence is then outside
-- and its last inside, and the estimate spreads those between evenly.
INSERT INTO _answers (monitor, items, count, count_low, count_high, support)
WITH heads AS (
    SELECT
        record.items, record.f, record.t_s, record.missed,
        coalesce(queue.ac, record.f - record.c_d) AS ac,
        coalesce(queue.last, record.t_e) AS last
    FROM _fcp_records AS record
    LEFT JOIN (FROM _fcp_rqueue WHERE monitor = :monitor AND start <= :left) AS queue
        ON queue.record = record.id
    WHERE record.monitor = :monitor AND record.f > 0 AND record.t_e > :left
        AND len(record.items) <= :largest
),
bounds AS (
    SELECT
        items,
        if(t_s > :left, f, f - ac + 1) AS low,
        if(t_s > :left, f, f - 1) + missed AS high,
        low + if(t_s > :left, 0, round((ac - 2) * (last - :left - 1) / greatest(last - t_s - 1, 1)))
            AS estimate
    FROM heads
)
SELECT :monitor, items, estimate, low, high, estimate / :n
FROM bounds
WHERE high >= :threshold;
