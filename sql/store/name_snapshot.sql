-- Gives an id to each itemset of a monitor's answer that its snapshots have not named yet.
INSERT INTO _snapshot_itemsets (monitor, id, items)
WITH named AS (FROM _snapshot_itemsets WHERE monitor = :monitor)
SELECT :monitor, (SELECT coalesce(max(id), 0) FROM named) + row_number() OVER (), items
FROM _answers ANTI JOIN named USING (items)
WHERE monitor = :monitor;
