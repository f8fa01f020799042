-- One row a pattern of an `ats` monitor: it occurred f times from t_s on, at times that add up to
-- `sum`.
CREATE OR REPLACE VIEW ats_records AS
SELECT
    monitor.name AS monitor, list_sort(list(item.name)) AS items, t_s, f,
    CAST(mean AS HUGEINT) * f + rest AS sum
FROM (SELECT *, unnest(item_ids) AS item_id FROM _ats_records) AS record
JOIN _items AS item ON item.id = record.item_id
JOIN _monitors AS monitor ON monitor.id = record.monitor
WHERE expires > t - TRY_CAST("window" AS BIGINT)
GROUP BY monitor.name, record.id, t_s, f, mean, rest;
