-- One row for each `incoming` basket whose key is kept: the two as one, and whether that differs
-- from what is stored. Merging keeps every item and the earliest time; :replace keeps the new.
SELECT
    incoming.row,
    stored.t,
    stored.aside,
    if(:replace, incoming.item_ids, list_distinct(stored.item_ids || incoming.item_ids)) AS merged,
    if(:replace, incoming.instant, least(stored.instant, incoming.instant)) AS merged_instant,
    coalesce(abs(stored.instant - incoming.instant), 0) AS apart,
    list_sort(merged) <> list_sort(stored.item_ids)
        OR merged_instant IS DISTINCT FROM stored.instant AS changed
FROM incoming JOIN _baskets AS stored USING (key)
ORDER BY incoming.row;
