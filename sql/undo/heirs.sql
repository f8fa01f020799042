-- One row a basket of the `unloaded` that another load brought too: the first of those.
SELECT key, arg_min(_versions.load, (step, _versions.load)) AS load
FROM _versions JOIN _baskets USING (key)
WHERE _baskets.load IN (FROM unloaded) AND _versions.load NOT IN (FROM unloaded)
GROUP BY key;
