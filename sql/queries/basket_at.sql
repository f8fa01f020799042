-- One row for each of the `wanted` places, in order: the first basket of `span` that has it.
SELECT min(t) AS t, arg_min(time, t) AS time
FROM wanted JOIN span ON if(:by_time, instant, t) = place
GROUP BY row
ORDER BY row;
