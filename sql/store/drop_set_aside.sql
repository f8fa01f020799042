-- Deletes the baskets without a t once those that arrived beside them are not needed.
DELETE FROM _baskets
WHERE t IS NULL AND (instant IS NULL OR instant < :since) AND arrived_after < :after;
