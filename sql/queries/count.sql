-- One row: how many baskets `span` has, and how many of them hold all of some items.
SELECT count(*) AS n, count(*) FILTER (list_has_all(item_ids, :item_ids)) AS count FROM span;
