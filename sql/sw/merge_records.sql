-- Stores the counts. One `incoming` row a live record; a stored record that is not among them ran
-- out of credit or left the window, and is deleted.
MERGE INTO _sw_records AS record
USING (SELECT :monitor AS monitor, * FROM incoming) AS live USING (monitor, id)
WHEN MATCHED THEN UPDATE SET
    since = live.since,
    in_window = live.in_window,
    in_block = live.in_block,
    credit = live.credit,
    capped_at = live.capped_at,
    missed = live.missed
WHEN NOT MATCHED BY SOURCE AND record.monitor = :monitor THEN DELETE
WHEN NOT MATCHED THEN INSERT BY NAME;
