-- One row: the instant and the t from which on about this :share of the dropped ids remain.
SELECT quantile_disc(instant, 1 - :share) AS since, quantile_disc(t, 1 - :share) AS first
FROM _dropped_ids;
