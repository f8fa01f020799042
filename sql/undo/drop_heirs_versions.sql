-- Deletes the versions that have become their baskets' first. One row of `heirs` a key.
DELETE FROM _versions USING heirs WHERE _versions.key = heirs.key AND _versions.load = heirs.load;
