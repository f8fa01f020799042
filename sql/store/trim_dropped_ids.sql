-- Forgets the oldest dropped ids, by time if they have one.
DELETE FROM _dropped_ids WHERE coalesce(instant < :since, t < :first);
