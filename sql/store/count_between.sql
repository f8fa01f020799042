-- One row: how many baskets that count have a time in (:after, :last].
SELECT count(*) AS n FROM _baskets WHERE instant > :after AND instant <= :last AND NOT aside;
