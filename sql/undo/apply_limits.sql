-- Sets aside the baskets that have over :largest items besides the :excluded, and takes back the
-- others. One that is set aside gives up its t. A cancelled one stays as it is.
UPDATE _baskets SET
    aside = NOT aside,
    arrived_after = coalesce(t - 1, arrived_after),
    t = CASE WHEN aside THEN t END
WHERE len(item_ids) > 0
    AND aside <> (
        len(list_filter(item_ids, lambda id: NOT list_contains(CAST(:excluded AS INTEGER[]), id))) > :largest
    );
