-- One row a waiting basket, in order of arrival.
SELECT due, early FROM _waiting ORDER BY step, place;
