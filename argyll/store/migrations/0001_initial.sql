-- Instants are Unix milliseconds by the database's clock. Whatever can hold a user's text is
-- ASCII-escaped JSON in a text column, because text and jsonb refuse NUL and jsonb reorders keys.
-- A `format` column numbers the stored form of its row; code leaves a newer one alone.

-- One row. Every catalog write locks it and counts the revision up.
CREATE TABLE catalog (
    revision bigint NOT NULL,
    updated_at bigint NOT NULL
);
CREATE UNIQUE INDEX catalog_has_one_row ON catalog ((true));
INSERT INTO catalog VALUES (0, floor(extract(epoch FROM clock_timestamp()) * 1000));

-- A deleted definition keeps its row with no body, so that a process learns of every change,
-- deletions too, by reading the rows past the revision that it holds.
CREATE TABLE definition (
    kind text COLLATE "C",
    id text COLLATE "C",
    revision bigint NOT NULL,
    format smallint NOT NULL,
    body text,
    -- A Space's Steps, or a Step's Spaces, when the row was written. Of two rows, the later is right.
    memberships text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (kind, id)
);
CREATE INDEX definition_by_revision ON definition (revision);

CREATE TABLE schedule_tick (
    id text COLLATE "C" PRIMARY KEY,
    revision bigint NOT NULL,  -- of the schedule's definition
    last_tick bigint NOT NULL,  -- or when the schedule was written: no tick up to this will run
    next_tick bigint,  -- NULL while it is paused
    error text  -- why the last start was refused
);
CREATE INDEX schedule_due ON schedule_tick (next_tick);

CREATE TABLE plan (
    hash text COLLATE "C" PRIMARY KEY,
    format smallint NOT NULL,
    body text NOT NULL
);

CREATE TABLE flow (
    key bytea PRIMARY KEY,
    root bytea NOT NULL,
    position bigint GENERATED ALWAYS AS IDENTITY,
    created_at bigint NOT NULL,
    deactivated_at bigint,
    reserved_until bigint,  -- others let a transition that keeps losing the race go first
    version bigint NOT NULL,
    next_sequence bigint NOT NULL,
    format smallint NOT NULL,
    status text NOT NULL,  -- active until the Flow deactivates
    id text COLLATE "C" NOT NULL,
    tags text[] COLLATE "C" NOT NULL,  -- digests, for searching; the tags themselves are in the head
    head text NOT NULL,
    records text  -- a small Flow's records, a line each; NULL once they have moved to `record`
) WITH (fillfactor = 70, toast_tuple_target = 8160);
CREATE INDEX flow_newest ON flow (position) WHERE key = root;
CREATE INDEX flow_by_status ON flow (status, position) WHERE key = root;
CREATE INDEX flow_by_id ON flow (id) WHERE key = root;
CREATE INDEX flow_by_tag ON flow USING gin (tags) WHERE key = root AND tags <> '{}';
CREATE INDEX flow_expiry ON flow (deactivated_at) WHERE key = root AND deactivated_at IS NOT NULL;
CREATE INDEX flow_family ON flow (root) WHERE key <> root;

CREATE TABLE record (
    flow bytea,
    name text COLLATE "C",
    body text NOT NULL,
    PRIMARY KEY (flow, name)
) WITH (fillfactor = 85);

-- A row holds events that one commit added to one aggregate.
CREATE TABLE event (
    aggregate bytea,
    next_sequence bigint,
    at bigint NOT NULL,
    format smallint NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (aggregate, next_sequence)
);

-- Everything that is owed. Only the transition that handles a row deletes it.
CREATE TABLE due (
    flow bytea,
    name text COLLATE "C",
    at bigint NOT NULL,  -- when it falls due, or since when it is held
    sweep_at bigint,  -- when the sweep next takes it up
    sweeps integer NOT NULL DEFAULT 0,
    pooled boolean NOT NULL,  -- a Celery task handles it, not the housekeeping threads
    hold text COLLATE "C",  -- what held work waits for
    letter text,  -- a message from another Flow
    error text,  -- why its transition last raised
    PRIMARY KEY (flow, name),
    CHECK ((sweep_at IS NULL) <> (hold IS NULL))
) WITH (
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 2000,
    autovacuum_vacuum_cost_delay = 0,
    vacuum_truncate = false
);
CREATE INDEX due_to_sweep ON due (pooled, sweep_at) WHERE sweep_at IS NOT NULL;
CREATE INDEX due_held ON due (hold, at) WHERE hold IS NOT NULL;

-- An invocation of a Step with max_concurrency holds one of these from its claim to its end.
CREATE TABLE slot (
    step text COLLATE "C",
    number integer,
    PRIMARY KEY (step, number)
);

CREATE TABLE memo (
    key text COLLATE "C" PRIMARY KEY,
    expires_at bigint NOT NULL,
    outputs text NOT NULL
);
CREATE INDEX memo_expiry ON memo (expires_at);

-- Never deleted: going back to an earlier definition of a Feed resumes its value.
CREATE TABLE feed_value (
    id text COLLATE "C",
    version text COLLATE "C",
    next_sequence bigint NOT NULL DEFAULT 0,
    updated_at bigint NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (id, version)
) WITH (fillfactor = 50);

-- A worker, for as long as it reports.
CREATE TABLE node (
    id text COLLATE "C" PRIMARY KEY,
    last_seen bigint NOT NULL,
    last_beat bigint  -- when it last heard from beat
) WITH (fillfactor = 20);

-- What a node last got from a Step's health URL.
CREATE TABLE step_health (
    node text COLLATE "C" REFERENCES node ON DELETE CASCADE,
    step text COLLATE "C",
    hold text NOT NULL,  -- stands for the URL, so that what an earlier one answered is not believed
    error text,  -- NULL when healthy
    PRIMARY KEY (node, step)
);

-- Counters, to which every process adds.
CREATE TABLE metric (
    series text COLLATE "C" PRIMARY KEY,
    value bigint NOT NULL
) WITH (fillfactor = 20);
