-- One row a frequent itemset of a monitor. An exact fcp monitor stores no answer: its count is a
-- record's f, less what has left the window of the segment that straddles the start.
CREATE OR REPLACE VIEW _current_answers AS
SELECT monitor, items, count, count_low, count_high, support, window_start, min_frequency
FROM _answers
UNION ALL
SELECT monitor, items, f - gone, f - gone, f - gone, (f - gone) / n, NULL, NULL
FROM _fcp_records JOIN _monitors ON _monitors.id = monitor
WHERE exact AND f - gone >= threshold AND len(items) <= coalesce(complete_to_size, len(items));
