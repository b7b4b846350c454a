-- Of work whose last attempt failed: {undo, since, status, error}.
ALTER TABLE all_due ADD COLUMN retrying jsonb;
CREATE INDEX due_retrying ON all_due (namespace) WHERE retrying IS NOT NULL;

-- One row for each root Flow, from the moment that it fails. `step` and `status` are of the root cause.
CREATE TABLE all_failure (
    position bigint,  -- the Flow's
    at bigint NOT NULL,
    step text COLLATE "C",
    code text COLLATE "C" NOT NULL,
    status smallint NOT NULL,  -- 0 if no HTTP answer was the cause
    namespace integer NOT NULL DEFAULT current_namespace(),
    PRIMARY KEY (namespace, position) INCLUDE (at, status)
);
CREATE INDEX failure_by_time ON all_failure (namespace, at);

-- When a fold into the value last failed.
ALTER TABLE all_feed_value ADD COLUMN failed_at bigint;
ALTER TABLE all_keyed_value ADD COLUMN failed_at bigint;
CREATE INDEX keyed_value_failed ON all_keyed_value (id, version, failed_at) WHERE failed_at IS NOT NULL;
