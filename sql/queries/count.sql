-- One row: how many baskets `span` has, and how many of them hold all of some items.
SELECT count(*) AS n, count(*) FILTER (holds) AS count FROM span;
