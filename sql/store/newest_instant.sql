-- One row: the latest instant of a kept basket that counts.
SELECT max(instant) AS instant FROM _baskets WHERE NOT aside;
