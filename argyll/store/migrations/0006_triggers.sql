-- What each `events` Trigger listens for. Commits match against these rows, and not against
-- a process's copy of the catalog, which may be out of date.
CREATE TABLE trigger_filter (
    cause text COLLATE "C",
    trigger text COLLATE "C",
    tags text[] NOT NULL,  -- each as JSON
    goals text[] NOT NULL,
    PRIMARY KEY (cause, trigger)
);

-- An event for which a Trigger has yet to fire. The commit that writes the event writes this too.
CREATE TABLE firing (
    flow bytea,
    sequence bigint,  -- the event's
    trigger text COLLATE "C",
    flow_id text NOT NULL,
    due_at bigint NOT NULL,  -- a worker that takes it puts this off
    PRIMARY KEY (flow, sequence, trigger)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, vacuum_truncate = false);
CREATE INDEX firing_due ON firing (due_at);

-- Why a Trigger's last firing or delivery failed.
CREATE TABLE trigger_error (
    trigger text COLLATE "C" PRIMARY KEY,
    error text NOT NULL
);
