-- Notes that a snapshot was taken at a monitor's position.
INSERT INTO _snapshots
SELECT id, :snapshot, t, n, period, complete_to_size, :load, NULL
FROM _monitors WHERE id = :monitor;
