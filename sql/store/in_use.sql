-- One row: whether the store's creation is over, so that it has a monitor or has had a commit.
SELECT committed_at IS NOT NULL OR EXISTS (FROM _monitors) AS in_use FROM _stream;
