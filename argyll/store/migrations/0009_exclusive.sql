-- A Flow's place in the queue of one exclusive key, from its start until it deactivates.
CREATE TABLE exclusive (
    key_digest text COLLATE "C",
    position bigint,  -- the Flow's, so that every key has its Flows in the same order
    flow bytea NOT NULL,
    flow_id text NOT NULL,
    held boolean NOT NULL DEFAULT false,
    PRIMARY KEY (key_digest, position)
) WITH (
    autovacuum_vacuum_scale_factor = 0,
    autovacuum_vacuum_threshold = 2000,
    autovacuum_vacuum_cost_delay = 0,
    vacuum_truncate = false
);
CREATE UNIQUE INDEX exclusive_has_one_holder ON exclusive (key_digest) WHERE held;
CREATE INDEX exclusive_by_flow ON exclusive (flow);

ALTER TABLE schedule_tick
    ADD COLUMN last_flow text,  -- the id of the last Flow that the schedule started
    ADD COLUMN last_skipped bigint;  -- the last tick that came while that Flow was active, and started none
