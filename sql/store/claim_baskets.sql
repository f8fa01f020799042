-- Gives kept baskets to the load that has brought them again. One `incoming` row a key.
UPDATE _baskets SET load = incoming.load FROM incoming WHERE _baskets.key = incoming.key;
