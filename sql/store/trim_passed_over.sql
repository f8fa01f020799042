-- Deletes all but the latest notes of what was not read.
DELETE FROM _passed_over
WHERE rowid IN (SELECT rowid FROM _passed_over ORDER BY noticed_at DESC OFFSET :most);
