-- One row for each `incoming` basket whose key is kept: the stored basket. It is the source's `own`
-- if both are parts of one basket of one source; a grown file is still that source.
WITH origins AS (
    SELECT id AS load, coalesce(json_extract(position, '$.origin')::BIGINT, id) AS origin FROM _loads
)
SELECT
    incoming.row,
    coalesce(stored.t, 0) AS t,
    coalesce(stored.arrived_after, stored.t - 1) AS arrived_after,
    coalesce(stored.instant, 0) AS instant,
    stored.instant IS NOT NULL AS timed,
    stored.item_ids,
    stored.aside,
    incoming.origin IS NOT DISTINCT FROM origins.origin AS own,
    :replace AND incoming.attributes IS DISTINCT FROM stored.attributes AS other_attributes
FROM incoming
JOIN _baskets AS stored USING (key)
LEFT JOIN origins ON origins.load = stored.load;
