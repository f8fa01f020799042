-- One row a monitor: its settings, its position `t`, and what its answer is worth.
CREATE OR REPLACE VIEW monitors AS
SELECT
    name, method, "window", min_support, settings, t, n AS window_size, threshold, period, exact,
    complete_to_size, way, partial, unapplied, path, recounted
FROM _monitors;
