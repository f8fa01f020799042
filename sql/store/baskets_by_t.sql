-- One row a basket of a span of the stream, in no order. One that was set aside reads as empty.
SELECT t, coalesce(arrived_after, t - 1) AS arrived_after, coalesce(instant, 0) AS instant, item_ids
FROM _baskets
WHERE t > :after AND t <= :end AND NOT aside
UNION ALL
SELECT t, t - 1, 0, [] FROM _baskets WHERE t > :after AND t <= :end AND aside;
