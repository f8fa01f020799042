-- One row a rule of a monitor's answer, with one item for its consequent. It is `redundant` if
-- part of its antecedent predicts that item at least as well. Conviction is null at a confidence
-- of 1, where it is infinite. A maxfreq monitor has no rules: its itemsets share no window.
CREATE OR REPLACE VIEW association_rules AS
WITH RECURSIVE itemsets AS (
    SELECT
        name AS monitor, items, count, complete_to_size,
        -- The published estimates are shares of the whole window, even while it fills.
        CASE
            WHEN method IN ('fcp-published', 'ats') THEN TRY_CAST("window" AS DOUBLE)
            ELSE CAST(n AS DOUBLE)
        END AS n
    FROM _current_answers AS answer JOIN _monitors ON _monitors.id = answer.monitor
    WHERE method <> 'maxfreq'
),
splits AS (
    SELECT *, items[1 : place - 1] || items[place + 1 : len(items)] AS rest, items[place] AS item
    FROM (SELECT *, generate_subscripts(items, 1) AS place FROM itemsets WHERE len(items) > 1)
),
rules AS (
    SELECT
        splits.*,
        CAST(greatest(lhs.count, splits.count, 1) AS DOUBLE) AS given,
        CAST(greatest(rhs.count, splits.count) AS DOUBLE) AS follows
    FROM splits
    JOIN itemsets AS lhs ON lhs.monitor = splits.monitor AND lhs.items = splits.rest
    JOIN itemsets AS rhs ON rhs.monitor = splits.monitor AND rhs.items = [splits.item]
    WHERE greatest(rhs.count, splits.count) > 0
),
-- A size at a time: the best confidence of each rule and its simpler forms, and of those alone.
ladder AS (
    SELECT monitor, items, item, count / given AS best, CAST(-1 AS DOUBLE) AS simpler
    FROM rules
    WHERE len(items) = 2
    UNION ALL
    SELECT
        rules.monitor, rules.items, rules.item,
        greatest(max(best), max(rules.count / given)), max(best)
    FROM ladder
    JOIN splits ON splits.monitor = ladder.monitor AND splits.rest = ladder.items
    JOIN rules
        ON rules.monitor = splits.monitor AND rules.items = splits.items AND rules.item = ladder.item
    GROUP BY rules.monitor, rules.items, rules.item
)
SELECT
    monitor, rest AS antecedent, [item] AS consequent, count,
    count / n AS support,
    count / given AS confidence,
    count * n / (given * follows) AS lift,
    (count * n - given * follows) / (n * n) AS leverage,
    given * (n - follows) / nullif(n * (given - count), 0) AS conviction,
    coalesce(count / given <= simpler, false) AS redundant,
    complete_to_size
FROM rules LEFT JOIN ladder USING (monitor, items, item);
