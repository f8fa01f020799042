-- The paper's answer. One row of `estimates` an itemset. `count` is the estimate over a full
-- window, rounded; nothing bounds it.
INSERT INTO _answers (monitor, items, count, support)
SELECT :monitor, items, count, support
FROM estimates JOIN names USING (id)
WHERE count >= :min_count AND len(items) <= coalesce(:largest, len(items));
