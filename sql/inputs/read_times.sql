-- One row for each of `texts`: its microseconds since 1970 by --time-format, or $none.
SELECT coalesce(epoch_us(try_strptime(text, $format)), $none) AS micros FROM texts;
