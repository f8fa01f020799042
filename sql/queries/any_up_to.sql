-- One row: whether a basket up to a position is kept.
SELECT EXISTS (FROM _baskets WHERE t <= :t) AS found;
