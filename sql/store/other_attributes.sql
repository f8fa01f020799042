-- One row for each `incoming` basket whose attributes are not those of the kept one with its key.
SELECT incoming.row
FROM incoming JOIN _baskets AS stored USING (key)
WHERE incoming.attributes IS DISTINCT FROM stored.attributes;
