-- A Flow's row grows with each commit. While the new version fits in the same page, no index is written.
ALTER TABLE flow_state SET (fillfactor = 50);
