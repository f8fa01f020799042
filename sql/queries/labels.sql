-- One row for each `named` item that has a label.
SELECT item, label FROM _labels SEMI JOIN named USING (item);
