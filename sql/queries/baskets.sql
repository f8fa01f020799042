-- One row a basket of `span`, in no order.
SELECT item_ids FROM span;
