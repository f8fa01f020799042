-- One row a basket that counts, of a span of time, that had arrived by :end. In no order.
SELECT t, instant, item_ids
FROM _baskets
WHERE instant >= :since AND instant < :until AND t <= :end AND NOT aside;
