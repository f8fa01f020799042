-- Takes the baskets whose time has come out of waiting. One row each, in no order.
DELETE FROM _waiting WHERE due <= :now
RETURNING step, place, due, item_ids, key, instant, attributes, load, replaces;
