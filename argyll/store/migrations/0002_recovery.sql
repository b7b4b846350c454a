-- One row for each Work Item that needs attention. The entry itself is part of its Flow's state.
CREATE TABLE attention (
    flow bytea,
    token text COLLATE "C",
    root bytea NOT NULL,
    kind text NOT NULL,
    position bigint NOT NULL,  -- the root's, so that those which need attention can be read in order
    PRIMARY KEY (flow, token)
);
CREATE INDEX attention_by_root ON attention (root);
CREATE INDEX attention_in_order ON attention (position);

CREATE TABLE pause (
    step text COLLATE "C" PRIMARY KEY
);

-- What root Flows are found by. Each label's Flows are in order, so a page costs the same however old it is.
CREATE TABLE label (
    name text COLLATE "C",
    position bigint,  -- the Flow's
    PRIMARY KEY (name, position)
);
CREATE INDEX label_by_flow ON label (position);

-- A process of the first release writes no labels, and leaves this column at its default.
-- 0: the Flow has no labels; 1: it has those of its start; 2: it has those of its end too.
ALTER TABLE flow ADD COLUMN labelled smallint NOT NULL DEFAULT 2;
ALTER TABLE flow ALTER COLUMN labelled SET DEFAULT 0;
UPDATE flow SET labelled = 1 WHERE key = root AND status = 'active';
CREATE INDEX flow_unlabelled ON flow (key)
    WHERE key = root AND (labelled = 0 OR (labelled = 1 AND status <> 'active'));

-- The labels that a root's row earns, read from the stored forms of format 1. The view leaves
-- `key = root` to its reader, since that condition leads Postgres to read a whole index of roots.
CREATE VIEW format_1_label AS
SELECT flow.key, flow.root, found.name COLLATE "C" AS name, found.position
FROM flow, LATERAL (
    SELECT 'tag:' || tag AS name, flow.position FROM unnest(flow.tags) AS tag
    UNION ALL
    SELECT 'goal:' || goal[1], flow.position
    FROM plan, regexp_matches(substring(left(body, strpos(body, ']]')) FROM '\[.*'), '"([^"]+)"', 'g') AS goal
    WHERE hash = substring(flow.head FROM ',"plan":"([0-9a-f]+)"')
    UNION ALL
    SELECT 'failed:' || step[1], flow.position
    FROM regexp_matches(
        substring(flow.head FROM ',"error":"((?:step [\w.+-]+ failed: )+)'), 'step (\S+) failed: ', 'g') AS step
    UNION ALL
    SELECT label.*
    FROM substring(flow.head FROM ',"retry_of":"([^"]+)"') AS retried, LATERAL (
        SELECT 'retry_of:' || retried, flow.position
        UNION ALL
        SELECT 'retried:', earlier.position FROM flow AS earlier
        WHERE earlier.key = earlier.root AND earlier.id = retried
    ) AS label
    WHERE retried IS NOT NULL
) AS found;
INSERT INTO label SELECT DISTINCT name, position FROM format_1_label WHERE key = root;

-- With the start time and the id in the index, a search by either reads no row that it rejects.
CREATE INDEX flow_in_order ON flow (position, created_at, id) WHERE key = root;
CREATE INDEX flow_by_start ON flow (created_at, status) WHERE key = root;
DROP INDEX flow_newest, flow_by_tag;
