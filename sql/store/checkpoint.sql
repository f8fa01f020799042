-- Moves what the write-ahead log holds into the file.
CHECKPOINT;
