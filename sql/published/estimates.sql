-- Koh and Shin's estimate of a recent support. One row an `incoming` record that is alive and whose
-- estimate reaches the threshold: ε at a pruning point, where the others end, and s for the answer.
-- Equation 1, for a record that began within the window, adds what it can have had before the
-- pruning point that preceded it. Equation 2 averages over the record's life.
WITH estimates AS (
    SELECT
        id,
        CAST(greatest((t_s - 1) // :m * :m - :first, 0) AS HUGEINT) * :error_above // :error_below
            AS compensation,
        if(t_s > :first, f + compensation, f) AS above,
        CAST(if(t_s > :first, :w, :t - t_s + 1) AS HUGEINT) AS below
    FROM incoming
    WHERE expires >= :first
)
SELECT id, CAST((2 * above * :w + below) // (2 * below) AS BIGINT) AS count, above / below AS support
FROM estimates
WHERE above * :support_below >= below * :support_above;
