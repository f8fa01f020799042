-- One row a basket of `span`, with where it stands in the stream. In no order.
SELECT t, instant, time, item_ids FROM span;
