-- The due row of an attempt that a runner has. It may have fallen silent from `silent_at` on.
ALTER TABLE due
    ADD COLUMN lease bigint,
    ADD COLUMN silent_at bigint,
    ADD COLUMN should_stop boolean,
    ADD COLUMN not_to jsonb;  -- of held work that runners have released: until when each is not offered it
CREATE INDEX due_by_lease ON due (lease) INCLUDE (silent_at, should_stop) WHERE lease IS NOT NULL;

CREATE TABLE runner (
    id text COLLATE "C" PRIMARY KEY,
    steps text[] NOT NULL,
    holding integer NOT NULL,
    last_seen bigint NOT NULL,
    live_until bigint NOT NULL
) WITH (fillfactor = 50);

-- Leases that one request has held. No row is ever replaced by one with other leases, so a runner's requests
-- may overlap, and may reach different processes.
CREATE TABLE heartbeat (
    digest bigint PRIMARY KEY,
    leases bigint[] NOT NULL,
    heard_until bigint NOT NULL
) WITH (fillfactor = 50);

-- One row for all web processes: the latest stretch of time in which one of them could have heard a beat.
CREATE TABLE listening (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    since bigint NOT NULL,
    until bigint NOT NULL
) WITH (fillfactor = 10);
