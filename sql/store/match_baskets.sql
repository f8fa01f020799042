-- One row for each `incoming` basket whose key is kept: the stored basket. It is the source's `own`
-- if both are parts of one basket of one source; a grown file is still that source. It is the
-- load's `alone` if no other has brought it. `latest` is the newest load that has.
WITH origins AS (SELECT id AS load, coalesce(origin, id) AS origin FROM _loads),
others AS (
    SELECT row, bool_or(incoming.origin = origins.origin) AS own, max(_versions.load) AS latest
    FROM incoming JOIN _versions USING (key)
    LEFT JOIN origins ON origins.load = _versions.load
    GROUP BY row
)
SELECT
    incoming.row,
    coalesce(stored.t, 0) AS t,
    coalesce(stored.arrived_after, stored.t - 1) AS arrived_after,
    coalesce(stored.instant, 0) AS instant,
    stored.instant IS NOT NULL AS timed,
    stored.item_ids,
    stored.aside,
    coalesce(incoming.origin = origins.origin OR others.own, false) AS own,
    stored.load = incoming.load AND others.row IS NULL AS alone,
    greatest(stored.load, others.latest) AS latest
FROM incoming
JOIN _baskets AS stored USING (key)
LEFT JOIN origins ON origins.load = stored.load
LEFT JOIN others ON others.row = incoming.row;
