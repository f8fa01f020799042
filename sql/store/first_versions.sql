-- Notes what the first load brought of baskets that are about to change, unless that is noted, or
-- that load alone has brought them and now changes them. One `incoming` row a key, with that load.
INSERT INTO _versions BY NAME
SELECT
    key, stored.load, 0 AS step, item_ids, instant, attributes, false AS replaces, false AS cancels
FROM _baskets AS stored JOIN incoming USING (key)
WHERE key NOT IN (SELECT key FROM _versions WHERE step = 0)
    AND (stored.load <> incoming.load OR key IN (SELECT key FROM _versions));
