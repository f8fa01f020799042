-- One row for each `incoming` basket whose id is that of one that is no longer kept.
SELECT
    incoming.row, max(t) AS t, coalesce(max(instant), :none) AS instant, max(size) AS size,
    max(load) AS load
FROM incoming JOIN _dropped_ids USING (hash)
GROUP BY incoming.row
ORDER BY incoming.row;
