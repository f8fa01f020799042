-- Gives baskets another t. One `incoming` row each.
UPDATE _baskets SET t = incoming.t FROM incoming WHERE _baskets.rowid = incoming.row;
