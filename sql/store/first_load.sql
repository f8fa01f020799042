-- One row: when the store's first load began, which tells it and its copies from other stores.
SELECT min(started_at) AS started_at FROM _loads;
