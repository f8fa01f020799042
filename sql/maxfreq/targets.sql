-- The targets to go on from: `all` of them, or those with a settled border. One row a target.
SELECT item_ids, absent, at_settled, coalesce(corners, 0) AS corners
FROM _targets
LEFT JOIN (
    SELECT target AS id, count(*) AS corners
    FROM _borders
    WHERE monitor = :monitor AND p <= :settled
    GROUP BY target
) USING (id)
WHERE monitor = :monitor AND (:all OR corners > 0)
ORDER BY id;
