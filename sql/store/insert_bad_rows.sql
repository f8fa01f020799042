-- Records skipped rows, given as a JSON array with one object a row.
INSERT INTO _bad_rows BY NAME
SELECT :load AS load, unnest(
    from_json(:bad_rows, '[{"line": "BIGINT", "cause": "VARCHAR", "text": "VARCHAR"}]'),
    recursive := true
);
