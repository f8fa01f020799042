-- One row for each of the few items whose name or label is most like some text.
SELECT name || coalesce(' (' || label || ')', '') AS name
FROM (
    SELECT
        name, label,
        greatest(
            jaro_winkler_similarity(lower(name), lower(:text)),
            jaro_winkler_similarity(lower(label), lower(:text)),
            0.9 * contains(lower(concat_ws(' ', name, label)), lower(:text))::INTEGER
        ) AS likeness
    FROM _items LEFT JOIN _labels ON item = name
)
WHERE likeness > 0.85
ORDER BY likeness DESC, name
LIMIT 3;
