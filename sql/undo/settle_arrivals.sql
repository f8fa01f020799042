-- Takes every numbered basket's present form for the one that arrived at its t.
UPDATE _baskets SET arrived_after = NULL WHERE t IS NOT NULL AND arrived_after IS NOT NULL;
