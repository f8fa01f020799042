-- Deletes the baskets that are about to be stored again. One `incoming` row a key.
DELETE FROM _baskets WHERE key IN (SELECT key FROM incoming);
