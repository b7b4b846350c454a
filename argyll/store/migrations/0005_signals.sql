CREATE TABLE signal (
    id text COLLATE "C" PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    name text COLLATE "C" NOT NULL,
    key_digest text COLLATE "C" NOT NULL,
    key text NOT NULL,
    fingerprint text NOT NULL,
    accepted_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    status text NOT NULL DEFAULT 'kept',
    -- Whatever uses, withdraws or expires it counts this up, so that a second one fails its whole commit.
    endings smallint NOT NULL DEFAULT 0 CONSTRAINT signal_ends_once CHECK (endings <= 1),
    flow_id text,  -- that used it
    step_id text,
    types text NOT NULL,  -- of its values, so that pairing need not read those
    content text NOT NULL
);
CREATE INDEX signal_kept ON signal (name, key_digest, position) WHERE status = 'kept';
CREATE INDEX signal_expiry ON signal ((status = 'kept'), expires_at);

-- A Work Item that waits for a signal. Its time limit, like a timer, is a row in `due`.
CREATE TABLE wait (
    flow bytea,
    token text COLLATE "C",
    position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    name text COLLATE "C" NOT NULL,
    key_digest text COLLATE "C" NOT NULL,
    since bigint NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (flow, token)
);
CREATE INDEX wait_by_key ON wait (key_digest, position);
CREATE INDEX wait_by_name ON wait (name, position);
