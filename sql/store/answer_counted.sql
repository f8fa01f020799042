-- An answer of true counts. One `incoming` row an itemset.
INSERT INTO _answers (monitor, items, count, count_low, count_high, support)
SELECT :monitor, items, count, count, count, count / :n
FROM incoming;
