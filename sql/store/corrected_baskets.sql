-- One row a basket up to a position that counts, and was corrected since then. In no order.
SELECT t, arrived_after, coalesce(instant, 0) AS instant, item_ids
FROM _baskets
WHERE t <= :after AND arrived_after >= :after AND NOT aside;
