-- One row an itemset of a monitor's answer: its size.
SELECT len(items) AS size FROM _answers WHERE monitor = :monitor;
