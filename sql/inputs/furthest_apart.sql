-- The basket whose times lie furthest apart, if any has times.
SELECT load, key, apart
FROM (
    SELECT load, key, last_instant - instant AS apart FROM parts
    UNION ALL
    SELECT last_load, key, apart FROM split
)
WHERE apart > 0
ORDER BY apart DESC, key
LIMIT 1;
