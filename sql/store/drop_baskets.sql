-- Deletes baskets. One `incoming` row each, and none has a later t than :last.
DELETE FROM _baskets WHERE (t <= :last OR t IS NULL) AND rowid IN (SELECT row FROM incoming);
