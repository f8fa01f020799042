-- Gives baskets to other loads. One row of `heirs` a key.
UPDATE _baskets SET load = heirs.load FROM heirs WHERE _baskets.key = heirs.key;
