-- One row an attribute that some kept basket has.
SELECT DISTINCT unnest(map_keys(attributes)) AS name FROM _baskets ORDER BY name;
