-- One row: whether an itemset larger than `size` can still have a border up to this position. It
-- can only while one of that size has.
SELECT count(*) > 0
FROM _borders JOIN _targets ON _targets.monitor = _borders.monitor AND id = target
WHERE _borders.monitor = :monitor AND len(items) = :size AND p <= :up_to;
