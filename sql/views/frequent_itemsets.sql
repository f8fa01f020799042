-- One row a frequent itemset of a monitor, as of the last commit.
CREATE OR REPLACE VIEW frequent_itemsets AS
SELECT
    monitor.name AS monitor, items, len(items) AS size, count, count_low, count_high, support,
    n, complete_to_size, window_start, min_frequency
FROM _current_answers AS answer JOIN _monitors AS monitor ON monitor.id = answer.monitor;
