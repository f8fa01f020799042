-- One row a basket of `span` with its value of one attribute, in no order.
SELECT item_ids, attributes[:column] AS value FROM span;
