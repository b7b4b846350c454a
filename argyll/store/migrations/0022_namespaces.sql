-- The namespace `default` has the number 0, and no row. No number is used twice, so a process that has yet
-- to learn of a deletion can't reach a later namespace of the same id.
CREATE TABLE namespace (
    id text COLLATE "C" PRIMARY KEY,
    number integer GENERATED ALWAYS AS IDENTITY UNIQUE,
    name text NOT NULL,
    secrets text[] NOT NULL
);

-- One row, which each change to a namespace counts up.
CREATE TABLE namespace_revision (revision bigint PRIMARY KEY);
INSERT INTO namespace_revision VALUES (0);

CREATE FUNCTION current_namespace() RETURNS integer LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT coalesce(nullif(current_setting('argyll.namespace', true), ''), '0')::integer
$$;

-- Each table `all_NAME` has the rows of every namespace. `migrate` adds the view NAME, which has only those
-- of the session's. With a constant for the first default, no table is rewritten.
DO $$
DECLARE name text; key text; old_key text;
BEGIN
    FOR name, key IN VALUES
        ('flow_state', 'key, namespace'),
        ('record', 'flow, name, namespace'),
        ('event', 'aggregate, namespace, next_sequence'),
        ('due', 'flow, name, namespace'),
        ('attention', 'flow, token, namespace'),
        ('label', 'name, namespace, position'),
        ('wait', 'flow, token, namespace'),
        ('failed_wait', 'flow, token, namespace'),
        ('signal', 'id, namespace'),
        ('firing', 'flow, sequence, trigger, namespace'),
        ('exclusive', 'key_digest, position, namespace'),
        ('memo', 'key, namespace'),
        ('slot', 'step, number, namespace'),
        ('feed_value', 'id, version, namespace'),
        ('keyed_value', 'id, version, key, namespace'),
        ('catalog', 'namespace'),
        ('definition', 'kind, id, namespace'),
        ('plan', 'hash, namespace'),
        ('schedule_tick', 'id, namespace'),
        ('trigger_filter', 'cause, trigger, namespace'),
        ('trigger_error', 'trigger, namespace'),
        ('trigger_failure', 'trigger, id, namespace'),
        ('trigger_refused', 'trigger, namespace'),
        ('outbox_reader', 'trigger, namespace'),
        ('connection', 'id, namespace'),
        ('pause', 'namespace, step'),
        ('runner', 'id, namespace'),
        ('heartbeat', 'digest, namespace'),
        ('step_health', 'node, step, namespace'),
        ('metric', 'namespace, series')
    LOOP
        SELECT conname INTO old_key FROM pg_constraint WHERE conrelid = name::regclass AND contype = 'p';
        IF FOUND THEN
            EXECUTE format('ALTER TABLE %I DROP CONSTRAINT %I', name, old_key);
        END IF;
        EXECUTE format('ALTER TABLE %I ADD COLUMN namespace integer NOT NULL DEFAULT 0', name);
        EXECUTE format('ALTER TABLE %I ALTER namespace SET DEFAULT current_namespace()', name);
        EXECUTE format('ALTER TABLE %I RENAME TO %I', name, 'all_' || name);
        EXECUTE format('ALTER TABLE %I ADD PRIMARY KEY (%s)', 'all_' || name, key);
    END LOOP;
END $$;

-- An index that is read in ranges begins with the namespace, so that a small one never reads past a large one.
DROP INDEX
    catalog_has_one_row, definition_by_revision, flow_by_status, flow_by_id, flow_in_order, flow_by_start,
    flow_expiry, due_to_sweep, due_held, due_by_connection, due_by_lease, attention_by_root, attention_in_order,
    firing_due, exclusive_has_one_holder;
CREATE INDEX definition_by_revision ON all_definition (namespace, revision);
CREATE INDEX flow_by_status ON all_flow_state (namespace, status, position) WHERE key = root;
CREATE INDEX flow_by_id ON all_flow_state (namespace, id) WHERE key = root;
CREATE INDEX flow_in_order ON all_flow_state (namespace, position, created_at, id) WHERE key = root;
CREATE INDEX flow_by_start ON all_flow_state (namespace, created_at, status) INCLUDE (position) WHERE key = root;
CREATE INDEX flow_expiry ON all_flow_state (namespace, coalesce(put_off_to, deactivated_at))
    WHERE put_off_to IS NOT NULL OR (key = root AND deactivated_at IS NOT NULL);
CREATE INDEX due_to_sweep ON all_due (namespace, pooled, sweep_at) WHERE sweep_at IS NOT NULL;
CREATE INDEX due_held ON all_due (namespace, hold, rank, turn, at) WHERE hold IS NOT NULL;
CREATE INDEX due_by_tenant ON all_due (namespace, hold, rank, coalesce(tenant, 0), turn) WHERE turn IS NOT NULL;
CREATE INDEX due_by_connection ON all_due (namespace, connection) WHERE connection IS NOT NULL;
CREATE INDEX due_by_lease ON all_due (lease) INCLUDE (silent_at, should_stop, namespace) WHERE lease IS NOT NULL;
CREATE INDEX attention_by_root ON all_attention (root) INCLUDE (namespace);
CREATE INDEX attention_in_order ON all_attention (position) INCLUDE (namespace);
CREATE INDEX firing_due ON all_firing (namespace, trigger, due_at);
CREATE UNIQUE INDEX exclusive_has_one_holder ON all_exclusive (key_digest, namespace) WHERE held;

-- Whether it has a health URL or an outbox. Workers follow no other catalog, except that of `default`.
ALTER TABLE all_catalog ADD COLUMN is_polled boolean NOT NULL DEFAULT false;
