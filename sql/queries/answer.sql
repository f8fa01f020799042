-- A monitor's stored answer. One row an itemset, in no order.
SELECT items, count, count_low, count_high, support, window_start, min_frequency
FROM _current_answers
WHERE monitor = :monitor;
