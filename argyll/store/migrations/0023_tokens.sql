-- A token has 192 random bits, so a quick hash is enough.
CREATE TABLE all_token (
    name text COLLATE "C" NOT NULL,
    hash bytea NOT NULL UNIQUE,
    role text NOT NULL,
    groups text[] NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    last_used bigint,
    namespace integer NOT NULL DEFAULT current_namespace(),
    PRIMARY KEY (namespace, name)
);
