-- Gives an id, from :itemset on, to each itemset of a monitor's answer that has none yet.
INSERT INTO _snapshot_itemsets (monitor, id, items)
SELECT :monitor, :itemset + row_number() OVER () - 1, items
FROM _answers ANTI JOIN (FROM _snapshot_itemsets WHERE monitor = :monitor) USING (items)
WHERE monitor = :monitor;
