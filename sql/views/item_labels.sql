-- One row an item that has a label.
CREATE OR REPLACE VIEW item_labels AS SELECT item, label FROM _labels;
