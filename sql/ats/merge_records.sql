-- Stores the stamps. One `incoming` row a record; a stored record that is not among them was ended
-- at a pruning point, and is deleted. One that expires between pruning points stays, unseen, until
-- the next: it keeps its pattern from being admitted again with occurrences that died with it.
MERGE INTO _ats_records AS record
USING (SELECT :monitor AS monitor, * FROM incoming) AS live USING (monitor, id)
WHEN MATCHED THEN UPDATE SET
    t_s = live.t_s, f = live.f, mean = live.mean, rest = live.rest, expires = live.expires
WHEN NOT MATCHED BY SOURCE AND record.monitor = :monitor THEN DELETE
WHEN NOT MATCHED THEN INSERT BY NAME;
