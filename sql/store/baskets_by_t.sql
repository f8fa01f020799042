-- One row a basket of a span of the stream, in no order. One that was set aside reads as empty.
SELECT t, item_ids FROM _baskets WHERE t > :after AND t <= :end AND NOT aside
UNION ALL
SELECT t, [] FROM _baskets WHERE t > :after AND t <= :end AND aside;
