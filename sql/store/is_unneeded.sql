-- A condition for other statements: nothing needs the basket, by t or by time, neither now nor to
-- go back to one of the two undo points at :end0 and :end1. One without a t goes with those that
-- arrived beside it.
(t <= :after OR (t IS NULL AND arrived_after < :after))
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
