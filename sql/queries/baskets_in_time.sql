-- One row a basket of `span`, with what orders it: its instant if :by_time, or else its position.
SELECT if(:by_time, instant, t) AS place, item_ids FROM span;
