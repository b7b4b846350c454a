-- The row of a keyed version holds the seed of its keys, and numbers the folds that had no key.
ALTER TABLE feed_value ADD COLUMN keyed boolean NOT NULL DEFAULT false;

CREATE TABLE keyed_value (
    id text COLLATE "C",
    version text COLLATE "C",
    key bytea,  -- UTF-8, since text refuses NUL
    next_sequence bigint NOT NULL DEFAULT 0,
    updated_at bigint NOT NULL,
    oldest_event_at bigint,  -- no event that retention may delete is older; null if there is none
    value text NOT NULL,
    PRIMARY KEY (id, version, key)
) WITH (fillfactor = 80);
CREATE INDEX keyed_value_expiry ON keyed_value (oldest_event_at) WHERE oldest_event_at IS NOT NULL;
