-- A deleted definition keeps its row with no body, so that a process learns of every change,
-- deletions too, by reading the rows past the revision that it holds.
ALTER TABLE definition ALTER body DROP NOT NULL;
CREATE INDEX definition_by_revision ON definition (revision);

-- A Space's Steps, or a Step's Spaces, when the row was written. Of two rows, the later is right.
ALTER TABLE definition ADD memberships text[] NOT NULL DEFAULT '{}';

CREATE TABLE schedule_tick (
    id text COLLATE "C" PRIMARY KEY,
    revision bigint NOT NULL,  -- of the schedule's definition
    last_tick bigint NOT NULL,  -- or when the schedule was written: no tick up to this will run
    next_tick bigint,  -- NULL while it is paused
    error text  -- why the last start was refused
);
CREATE INDEX schedule_due ON schedule_tick (next_tick);
