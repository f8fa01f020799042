-- An answer of true counts. One `incoming` row an itemset.
INSERT INTO _answers (monitor, items, count, count_low, count_high, support)
SELECT :monitor, list_sort(CAST(items AS VARCHAR[])), count, count, count, count / :n
FROM incoming;
