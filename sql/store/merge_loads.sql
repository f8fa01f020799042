-- Stores the progress of loads, given as a JSON array with one object a load.
MERGE INTO _loads
USING (
    SELECT unnest(from_json(:loads, '[{
        "id": "BIGINT", "source": "VARCHAR", "shape": "VARCHAR", "position": "VARCHAR",
        "finished": "BOOLEAN", "rows_read": "BIGINT", "baskets": "BIGINT", "dropped": "VARCHAR",
        "last_t": "BIGINT", "started_at": "TIMESTAMP", "updated_at": "TIMESTAMP",
        "origin": "BIGINT", "command": "BIGINT", "options": "VARCHAR", "merged": "BOOLEAN",
        "unloaded": "BOOLEAN", "first_t": "BIGINT", "first_instant": "BIGINT",
        "last_instant": "BIGINT", "lost": "BIGINT", "lost_t": "BIGINT", "lost_instant": "BIGINT"
    }]'), recursive := true)
) AS incoming USING (id)
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
