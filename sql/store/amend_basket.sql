-- Gives one basket other items, in a form that arrives after the position :now.
UPDATE _baskets SET item_ids = :item_ids, aside = :aside, arrived_after = :now WHERE t = :t;
