-- One row: the size of the largest itemset in a monitor's answer.
SELECT coalesce(max(len(items)), 0) AS size FROM _answers WHERE monitor = :monitor;
