-- One row a part, those of a basket together. Baskets stand in order of time and id, where
-- 9 comes before 10; without a time, in the order of reading.
SELECT coalesce(split.place, parts.place) AS basket, parts.instant, load, key, item_ids, attributes
FROM parts LEFT JOIN split USING (key)
ORDER BY
    coalesce(split.instant, parts.instant), if($timed, strlen(key), 0), if($timed, key, ''),
    basket, parts.place;
