-- Deletes the waiting baskets that others replace. One `incoming` row a key; gives each one's load.
DELETE FROM _waiting WHERE key IN (SELECT key FROM incoming) RETURNING load;
