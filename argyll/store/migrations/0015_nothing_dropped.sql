-- Each Trigger has a queue of its own. `at` is the event's time, which taking a firing does not put off.
ALTER TABLE firing ADD COLUMN at bigint;
UPDATE firing SET at = due_at;
ALTER TABLE firing ALTER at SET NOT NULL;
DROP INDEX firing_due;
CREATE INDEX firing_due ON firing (trigger, due_at);

-- A firing or a delivery that failed, with all that is needed to replay it.
CREATE TABLE trigger_failure (
    trigger text COLLATE "C",
    id text COLLATE "C",
    position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    at bigint NOT NULL,
    flow_id text COLLATE "C",  -- that a firing was about
    error text NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (trigger, id)
);
CREATE INDEX trigger_failure_order ON trigger_failure (trigger, position);
CREATE INDEX trigger_failure_expiry ON trigger_failure (at);
CREATE INDEX trigger_failure_by_flow ON trigger_failure (flow_id) WHERE flow_id IS NOT NULL;

-- The deliveries that a webhook turned away before its script ran.
CREATE TABLE trigger_refused (
    trigger text COLLATE "C" PRIMARY KEY,
    count bigint NOT NULL,
    last_at bigint NOT NULL,
    last_reason text NOT NULL
);

ALTER TABLE signal
    ADD COLUMN token text,  -- of the only wait that may take it
    ADD COLUMN meant_for text;  -- the wait that took it or would have, when it was accepted

-- A wait that has failed, so that a signal which comes too late can find its Flow.
CREATE TABLE failed_wait (
    flow bytea,
    token text COLLATE "C",
    flow_id text NOT NULL,
    name text COLLATE "C" NOT NULL,
    key_digest text COLLATE "C" NOT NULL,
    since bigint NOT NULL,
    at bigint NOT NULL,
    PRIMARY KEY (flow, token)
);
CREATE INDEX failed_wait_by_key ON failed_wait (key_digest, name, since, at);
CREATE INDEX failed_wait_expiry ON failed_wait (at);
