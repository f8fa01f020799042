-- One row for one in :every baskets of `span`: its instant if :by_time, or else its position.
-- In no order.
SELECT if(:by_time, instant, t) AS place FROM span WHERE t % :every = 0;
