-- One row: how many baskets have a t, and how many have none; and the other tables' rows.
SELECT
    count(t) AS numbered, count(*) - count(t) AS unnumbered,
    max(instant) FILTER (NOT aside) AS newest,
    (SELECT count(*) FROM _waiting) AS waiting, (SELECT count(*) FROM _dropped_ids) AS dropped_ids
FROM _baskets;
