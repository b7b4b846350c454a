-- Erasing a Flow finds the signals that it used. A hash index, since a deep child's id outgrows a B-tree's key.
CREATE INDEX signal_by_user ON signal USING hash (flow_id);
