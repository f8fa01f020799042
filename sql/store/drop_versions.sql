-- Deletes the versions of some baskets. One `incoming` row a key.
DELETE FROM _versions WHERE key IN (SELECT key FROM incoming);
