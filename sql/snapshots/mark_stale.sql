-- Notes which load first changed the windows of some snapshots, or with null, that none has. One
-- `incoming` row a snapshot.
UPDATE _snapshots SET stale_by = :load WHERE monitor = :monitor AND id IN (SELECT id FROM incoming);
