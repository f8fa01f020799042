-- One row for each of an attribute's commonest values.
SELECT attributes[:column] AS value
FROM _baskets
WHERE value IS NOT NULL
GROUP BY value
ORDER BY count(*) DESC, value
LIMIT 8;
