-- One row a basket that counts, of a span of the stream and from an instant on. In no order.
SELECT t, coalesce(arrived_after, t - 1) AS arrived_after, instant, item_ids
FROM _baskets
WHERE t > :after AND t <= :end AND instant >= :since AND NOT aside;
