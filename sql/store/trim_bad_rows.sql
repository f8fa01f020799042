-- Deletes all but the newest bad rows. The loads go on counting them.
DELETE FROM _bad_rows WHERE rowid IN (SELECT rowid FROM _bad_rows ORDER BY rowid DESC OFFSET :most);
