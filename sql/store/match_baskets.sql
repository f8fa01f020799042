-- One row for each `incoming` basket whose key is kept: the two as one, and whether that differs
-- from what is stored. Merging keeps every item and the earliest time. :replace keeps the new,
-- unless both are parts of one source's `own` basket; a grown file is still that source.
WITH origins AS (
    SELECT id AS load, coalesce(json_extract(position, '$.origin')::BIGINT, id) AS origin FROM _loads
)
SELECT
    incoming.row,
    stored.t,
    stored.aside,
    incoming.origin IS NOT DISTINCT FROM origins.origin AS own,
    :replace AND NOT own AS replaced,
    if(replaced, incoming.item_ids, list_distinct(stored.item_ids || incoming.item_ids)) AS merged,
    if(replaced, incoming.instant, least(stored.instant, incoming.instant)) AS merged_instant,
    list_sort(merged) = list_sort(stored.item_ids) AS same_items,
    if(replaced AND same_items, 0, coalesce(abs(stored.instant - incoming.instant), 0)) AS apart,
    NOT same_items
        OR merged_instant IS DISTINCT FROM stored.instant
        OR (replaced AND incoming.attributes IS DISTINCT FROM stored.attributes) AS changed
FROM incoming
JOIN _baskets AS stored USING (key)
LEFT JOIN origins ON origins.load = stored.load
ORDER BY incoming.row;
