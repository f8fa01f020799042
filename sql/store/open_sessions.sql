-- One row a kept session of the `incoming` ids that has an event from :since on.
SELECT key, instant, item_ids, attributes, load, false AS replaces
FROM _baskets
WHERE instant >= :since AND left(right(key, :suffix), 1) = '@'
    AND left(key, -:suffix) IN (SELECT id FROM incoming)
    AND NOT (aside AND len(item_ids) = 0);
