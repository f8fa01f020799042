-- Gives one basket other items. One row if it is still kept.
UPDATE _baskets SET item_ids = :item_ids, aside = :aside WHERE t = :t RETURNING t;
