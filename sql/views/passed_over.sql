-- One row a file or other input that was not read, or not all of it: why, and when (UTC) that was
-- last noticed.
CREATE OR REPLACE VIEW passed_over AS SELECT source, cause, noticed_at FROM _passed_over;
