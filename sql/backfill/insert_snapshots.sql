-- Stores a span's snapshots after the :before baskets of earlier spans. One `incoming` row each.
INSERT INTO _snapshots BY NAME
SELECT
    :monitor AS monitor,
    * REPLACE (t + :before AS t, [id + :first_id FOR id IN itemsets] AS itemsets)
FROM incoming;
