-- One row for each part of a basket: what one chunk of one source holds of it. `place` is the
-- order of reading.
CREATE OR REPLACE TABLE parts (
    place BIGINT, load BIGINT, key VARCHAR, instant BIGINT, last_instant BIGINT,
    item_ids INTEGER[], attributes MAP(VARCHAR, VARCHAR)
);
