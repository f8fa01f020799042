-- One row a basket that counts, from an instant on, in no order.
SELECT instant FROM _baskets WHERE instant >= :since AND NOT aside;
