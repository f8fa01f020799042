-- Records what was not read, given as a JSON array with one [source, cause] each.
MERGE INTO _passed_over
USING (
    SELECT note[1] AS source, note[2] AS cause, CAST(:now AS TIMESTAMP) AS noticed_at
    FROM (SELECT unnest(from_json(:notes, '[["VARCHAR"]]')) AS note)
) AS incoming USING (source, cause)
WHEN MATCHED THEN UPDATE BY NAME
WHEN NOT MATCHED THEN INSERT BY NAME;
