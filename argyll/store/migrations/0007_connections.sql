-- What all workers share about a Connection. The row stays when its definition is deleted.
CREATE TABLE connection (
    id text COLLATE "C" PRIMARY KEY,
    format smallint NOT NULL,
    last_version text NOT NULL,  -- of its definition, for the Flows that outlast that
    counted text NOT NULL DEFAULT '[]',  -- the calls that count against its rate
    held_until bigint NOT NULL DEFAULT 0  -- by a Retry-After
) WITH (fillfactor = 20);

-- The Connection that a Work Item calls through.
ALTER TABLE due ADD COLUMN connection text COLLATE "C";
CREATE INDEX due_by_connection ON due (connection) WHERE connection IS NOT NULL;
