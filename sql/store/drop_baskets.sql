-- Deletes the baskets that nothing needs.
DELETE FROM _baskets WHERE {store/is_unneeded};
