-- One row a basket that nothing needs, by t or by time: neither now, nor to go back to one of the
-- two undo points at :end0 and :end1. One without a t goes with those that arrived beside it.
SELECT
    rowid AS row, coalesce(t, 0) AS t, coalesce(instant, :none) AS instant, key, load,
    CASE WHEN key IS NULL THEN 0 ELSE len(item_ids) END AS size
FROM _baskets
WHERE (t <= :after OR (t IS NULL AND arrived_after < :after))
    AND (instant IS NULL OR instant < :since)
    AND NOT (
        coalesce(t, arrived_after) <= :end0
        AND (coalesce(t, arrived_after + 1) > :after0 OR (instant >= :since0) IS TRUE
            OR load >= :load0)
    )
    AND NOT (
        coalesce(t, arrived_after) <= :end1
        AND (coalesce(t, arrived_after + 1) > :after1 OR (instant >= :since1) IS TRUE
            OR load >= :load1)
    );
