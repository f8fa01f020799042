-- One row a basket that counts, from an instant on and up to a position. In no order.
SELECT t, instant FROM _baskets WHERE instant >= :since AND t <= :end AND NOT aside;
