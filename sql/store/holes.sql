-- One row a kept basket that was set aside after it got its t.
SELECT t FROM _baskets WHERE aside AND t IS NOT NULL ORDER BY t;
