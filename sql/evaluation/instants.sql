-- One row a basket of the stream, in order: its instant.
SELECT instant FROM _baskets WHERE t IS NOT NULL ORDER BY t;
