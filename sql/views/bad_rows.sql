-- One row for each input row that --skip-bad-rows passed over.
CREATE OR REPLACE VIEW bad_rows AS
SELECT load, source, line, cause, text FROM _bad_rows JOIN _loads ON _loads.id = _bad_rows.load;
