-- Stores a span's snapshots after the :before baskets of earlier spans. One `incoming` row each.
INSERT INTO _snapshots BY NAME
SELECT :monitor AS monitor, * REPLACE (id + :snapshot AS id, t + :before AS t) FROM incoming;
