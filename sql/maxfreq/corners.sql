-- The settled borders, in the order of `targets.sql`. One row a border.
SELECT p, before FROM _borders WHERE monitor = :monitor AND p <= :settled ORDER BY target, p;
