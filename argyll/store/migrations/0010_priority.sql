-- Held work goes by rank, and then by age. The first release writes 3, which is normal priority.
ALTER TABLE due ADD COLUMN rank smallint NOT NULL DEFAULT 3;
DROP INDEX due_held;
CREATE INDEX due_held ON due (hold, rank, at) WHERE hold IS NOT NULL;
