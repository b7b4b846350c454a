-- Commits name this table first, so they wait here while they hold little else.
LOCK TABLE flow;

-- Only a session that says it writes format 3 may change anything. So a process of an earlier release
-- can't commit, sweep, fire, tick or delete, and it makes no call, since a call follows its claim's commit.
-- Those releases take this class of error for an outage. They know no table that is added later.
CREATE FUNCTION refuse_other_formats() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'this database has been migrated for another release of Argyll: replace this process',
        HINT = format('To change a table by hand, first run: SET argyll.format = %s', TG_ARGV[0]);
END $$;

DO $$
DECLARE name text;
BEGIN
    FOREACH name IN ARRAY '{
        flow, record, event, due, attention, label, wait, signal, firing, exclusive, memo, slot,
        feed_value, keyed_value, catalog, definition, plan, schedule_tick, trigger_filter, trigger_error,
        connection, pause, node, step_health, metric
    }'::text[] LOOP
        EXECUTE format($sql$
            CREATE TRIGGER only_this_format BEFORE INSERT OR UPDATE OR DELETE ON %I FOR EACH STATEMENT
            WHEN (current_setting('argyll.format', true) IS DISTINCT FROM '3')
            EXECUTE FUNCTION refuse_other_formats(3)
        $sql$, name);
    END LOOP;
END $$;

-- Label what processes of 0.1 have started since 0002. `migrate` adds what only the rules can tell:
-- the labels of failures, and the entries that need attention.
INSERT INTO label SELECT name, position FROM format_1_label
WHERE key = ANY(ARRAY(SELECT key FROM flow WHERE key = root AND labelled = 0))
ON CONFLICT DO NOTHING;
DELETE FROM label WHERE starts_with(name, 'failed:');
DROP VIEW format_1_label;
ALTER TABLE flow DROP COLUMN tags, DROP COLUMN labelled;

-- 0.1 let a Flow have several retries, and told it of none. Each such tree becomes one line: the Flows that
-- have failed, oldest first, and then the one that stands for them all, if any has completed or still runs.
CREATE TEMPORARY TABLE retry ON COMMIT DROP AS
SELECT later.key, later.id, later.position, earlier.key AS earlier,
       strpos(earlier.head, format(',"retried_by":"%s"', later.id)) = 0 AS untold
FROM flow AS later JOIN flow AS earlier ON earlier.id = substring(later.head FROM ',"retry_of":"([^"]+)"')
WHERE later.key = later.root AND earlier.key = earlier.root
    AND earlier.position < later.position  -- or it only has the id of a Flow that was deleted
    AND EXISTS (SELECT FROM label WHERE name > 'retry_of:' AND name < 'retry_of;');
ANALYZE retry;

WITH RECURSIVE tree (first, key) AS (
    (SELECT earlier, earlier FROM retry EXCEPT SELECT key, key FROM retry)
    UNION ALL
    SELECT first, retry.key FROM tree JOIN retry ON retry.earlier = tree.key
), member AS (
    SELECT first, key, id, position, status, status = 'failed' OR shared_with IS NOT NULL AS is_over, shared_with
    FROM tree JOIN flow USING (key) LEFT JOIN (
        SELECT earlier AS key, array_agg(id ORDER BY position) AS shared_with FROM retry WHERE untold GROUP BY 1
    ) AS told USING (key)
), line AS (
    SELECT key, position, is_over, shared_with, lead(id) OVER (
        PARTITION BY first ORDER BY CASE WHEN is_over THEN position END, status = 'active', position DESC) AS next
    FROM member WHERE first IN (SELECT first FROM member WHERE shared_with IS NOT NULL)
), labelled AS (
    INSERT INTO label SELECT 'retried:', position FROM line WHERE is_over AND next IS NOT NULL
    ON CONFLICT DO NOTHING
)
UPDATE flow SET version = version + 1, head = concat(
    left(regexp_replace(head, ',"retried_by":"[^"]+"', ''), -1),
    ',"retried_by":' || to_json(next)::text, ',"shared_with":' || to_json(shared_with)::text, '}')
FROM line WHERE flow.key = line.key AND is_over AND next IS NOT NULL;
DELETE FROM label WHERE starts_with(name, 'retry_of:');

-- With the position in the index, the overview tells cancels from failures without reading a Flow's row.
DROP INDEX flow_by_start;
CREATE INDEX flow_by_start ON flow (created_at, status) INCLUDE (position) WHERE key = root;

-- Earlier releases answer 500 for a missing column, but 503 for a missing table. Their SDKs send a start or
-- a callback again only after a 503, and would report a task that had succeeded as failed.
ALTER TABLE flow RENAME TO flow_state;

-- While `error` is set: the key or the value without which the row's Flow can't go on, if that was the error.
ALTER TABLE due ADD COLUMN awaits text;
