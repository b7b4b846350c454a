SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.current_namespace() RETURNS integer
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT coalesce(nullif(current_setting('argyll.namespace', true), ''), '0')::integer
$$;
CREATE FUNCTION public.refuse_other_formats() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING
        MESSAGE = 'this database has been migrated for another release of Argyll: replace this process',
        HINT = format('To change a table by hand, first run: SET argyll.format = %s', TG_ARGV[0]);
END $$;
CREATE TABLE public.all_attention (
    flow bytea NOT NULL,
    token text NOT NULL COLLATE pg_catalog."C",
    root bytea NOT NULL,
    kind text NOT NULL,
    "position" bigint NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_audit (
    id uuid NOT NULL,
    at bigint NOT NULL,
    actor text NOT NULL COLLATE pg_catalog."C",
    on_behalf_of text,
    action text NOT NULL COLLATE pg_catalog."C",
    target text NOT NULL COLLATE pg_catalog."C",
    note text,
    "position" bigint NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
ALTER TABLE public.all_audit ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.all_audit_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.all_batch (
    id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    version bigint NOT NULL,
    due_at bigint,
    ended_at bigint,
    body text NOT NULL,
    filter text,
    options text,
    namespace integer DEFAULT public.current_namespace() NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.all_batch_flow (
    batch bigint NOT NULL,
    place integer NOT NULL,
    flow bytea NOT NULL,
    flow_id text NOT NULL,
    created_at bigint NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    error text,
    answer text,
    retry_id text,
    retry bytea,
    other_entries text[],
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
ALTER TABLE public.all_batch ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.all_batch_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.all_catalog (
    revision bigint NOT NULL,
    updated_at bigint NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL,
    is_polled boolean DEFAULT false NOT NULL
);
CREATE TABLE public.all_connection (
    id text NOT NULL COLLATE pg_catalog."C",
    format smallint NOT NULL,
    last_version text NOT NULL,
    counted text DEFAULT '[]'::text NOT NULL,
    held_until bigint DEFAULT 0 NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
)
WITH (fillfactor='20');
CREATE TABLE public.all_definition (
    kind text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    format smallint NOT NULL,
    body text,
    memberships text[] DEFAULT '{}'::text[] NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL,
    owner text
);
CREATE TABLE public.all_due (
    flow bytea NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    at bigint NOT NULL,
    sweep_at bigint,
    sweeps integer DEFAULT 0 NOT NULL,
    pooled boolean NOT NULL,
    hold text COLLATE pg_catalog."C",
    letter text,
    error text,
    step text COLLATE pg_catalog."C",
    connection text COLLATE pg_catalog."C",
    rank smallint DEFAULT 3 NOT NULL,
    awaits text,
    released_until bigint,
    lease bigint,
    silent_at bigint,
    should_stop boolean,
    not_to jsonb,
    tenant bigint,
    turn bigint,
    namespace integer DEFAULT public.current_namespace() NOT NULL,
    retrying jsonb,
    CONSTRAINT due_check CHECK (((sweep_at IS NULL) <> (hold IS NULL)))
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE public.all_event (
    aggregate bytea NOT NULL,
    next_sequence bigint NOT NULL,
    at bigint NOT NULL,
    format smallint NOT NULL,
    body text NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_exclusive (
    key_digest text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    flow bytea NOT NULL,
    flow_id text NOT NULL,
    held boolean DEFAULT false NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE public.all_failed_wait (
    flow bytea NOT NULL,
    token text NOT NULL COLLATE pg_catalog."C",
    flow_id text NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    key_digest text NOT NULL COLLATE pg_catalog."C",
    since bigint NOT NULL,
    at bigint NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_failure (
    "position" bigint NOT NULL,
    at bigint NOT NULL,
    step text COLLATE pg_catalog."C",
    code text NOT NULL COLLATE pg_catalog."C",
    status smallint NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_feed_value (
    id text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C",
    next_sequence bigint DEFAULT 0 NOT NULL,
    updated_at bigint NOT NULL,
    value text NOT NULL,
    keyed boolean DEFAULT false NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL,
    failed_at bigint
)
WITH (fillfactor='50');
CREATE TABLE public.all_firing (
    flow bytea NOT NULL,
    sequence bigint NOT NULL,
    trigger text NOT NULL COLLATE pg_catalog."C",
    flow_id text NOT NULL,
    due_at bigint NOT NULL,
    at bigint NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', vacuum_truncate='false');
CREATE TABLE public.all_flow_state (
    key bytea NOT NULL,
    root bytea NOT NULL,
    "position" bigint NOT NULL,
    created_at bigint NOT NULL,
    deactivated_at bigint,
    reserved_until bigint,
    version bigint NOT NULL,
    next_sequence bigint NOT NULL,
    format smallint NOT NULL,
    status text NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    head text NOT NULL,
    records text,
    put_off_to bigint,
    namespace integer DEFAULT public.current_namespace() NOT NULL
)
WITH (toast_tuple_target='8160', fillfactor='50');
CREATE TABLE public.all_heartbeat (
    digest bigint NOT NULL,
    leases bigint[] NOT NULL,
    heard_until bigint NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.all_keyed_value (
    id text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C",
    key bytea NOT NULL,
    next_sequence bigint DEFAULT 0 NOT NULL,
    updated_at bigint NOT NULL,
    oldest_event_at bigint,
    value text NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL,
    failed_at bigint
)
WITH (fillfactor='80');
CREATE TABLE public.all_label (
    name text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_memo (
    key text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL,
    outputs text NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_metric (
    series text NOT NULL COLLATE pg_catalog."C",
    value bigint NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
)
WITH (fillfactor='20');
CREATE TABLE public.all_outbox_reader (
    trigger text NOT NULL COLLATE pg_catalog."C",
    reader text NOT NULL,
    until bigint NOT NULL,
    trouble text,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_pause (
    step text NOT NULL COLLATE pg_catalog."C",
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_plan (
    hash text NOT NULL COLLATE pg_catalog."C",
    format smallint NOT NULL,
    body text NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_plan_tally (
    plan text NOT NULL COLLATE pg_catalog."C",
    created_at bigint NOT NULL,
    flows bigint NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000');
CREATE TABLE public.all_record (
    flow bytea NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
)
WITH (fillfactor='85');
CREATE TABLE public.all_runner (
    id text NOT NULL COLLATE pg_catalog."C",
    steps text[] NOT NULL,
    holding integer NOT NULL,
    last_seen bigint NOT NULL,
    live_until bigint NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.all_schedule_tick (
    id text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    last_tick bigint NOT NULL,
    next_tick bigint,
    error text,
    last_flow text,
    last_skipped bigint,
    missed bigint,
    missed_since bigint,
    missed_until bigint,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_signal (
    id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    key_digest text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL,
    fingerprint text NOT NULL,
    accepted_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    status text DEFAULT 'kept'::text NOT NULL,
    endings smallint DEFAULT 0 NOT NULL,
    flow_id text,
    step_id text,
    types text NOT NULL,
    content text NOT NULL,
    token text,
    meant_for text,
    namespace integer DEFAULT public.current_namespace() NOT NULL,
    CONSTRAINT signal_ends_once CHECK ((endings <= 1))
);
CREATE TABLE public.all_slot (
    step text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_step_health (
    node text NOT NULL COLLATE pg_catalog."C",
    step text NOT NULL COLLATE pg_catalog."C",
    hold text NOT NULL,
    error text,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_token (
    name text NOT NULL COLLATE pg_catalog."C",
    hash bytea NOT NULL,
    role text NOT NULL,
    groups text[] NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    last_used bigint,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_trigger_error (
    trigger text NOT NULL COLLATE pg_catalog."C",
    error text NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_trigger_failure (
    trigger text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    at bigint NOT NULL,
    flow_id text COLLATE pg_catalog."C",
    error text NOT NULL,
    body text NOT NULL,
    lasts boolean DEFAULT false NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_trigger_filter (
    cause text NOT NULL COLLATE pg_catalog."C",
    trigger text NOT NULL COLLATE pg_catalog."C",
    tags text[] NOT NULL,
    goals text[] NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_trigger_refused (
    trigger text NOT NULL COLLATE pg_catalog."C",
    count bigint NOT NULL,
    last_at bigint NOT NULL,
    last_reason text NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL
);
CREATE TABLE public.all_wait (
    flow bytea NOT NULL,
    token text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    key_digest text NOT NULL COLLATE pg_catalog."C",
    since bigint NOT NULL,
    body text NOT NULL,
    namespace integer DEFAULT public.current_namespace() NOT NULL,
    assignee text COLLATE pg_catalog."C"
);
CREATE VIEW public.attention AS
 SELECT all_attention.flow,
    all_attention.token,
    all_attention.root,
    all_attention.kind,
    all_attention."position",
    all_attention.namespace,
    all_attention.ctid
   FROM public.all_attention
  WHERE (
        CASE
            WHEN (all_attention.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.audit AS
 SELECT all_audit.id,
    all_audit.at,
    all_audit.actor,
    all_audit.on_behalf_of,
    all_audit.action,
    all_audit.target,
    all_audit.note,
    all_audit."position",
    all_audit.namespace,
    all_audit.ctid
   FROM public.all_audit
  WHERE (
        CASE
            WHEN (all_audit.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.batch AS
 SELECT all_batch.id,
    all_batch."position",
    all_batch.version,
    all_batch.due_at,
    all_batch.ended_at,
    all_batch.body,
    all_batch.filter,
    all_batch.options,
    all_batch.namespace,
    all_batch.ctid
   FROM public.all_batch
  WHERE (
        CASE
            WHEN (all_batch.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.batch_flow AS
 SELECT all_batch_flow.batch,
    all_batch_flow.place,
    all_batch_flow.flow,
    all_batch_flow.flow_id,
    all_batch_flow.created_at,
    all_batch_flow.status,
    all_batch_flow.error,
    all_batch_flow.answer,
    all_batch_flow.retry_id,
    all_batch_flow.retry,
    all_batch_flow.other_entries,
    all_batch_flow.namespace,
    all_batch_flow.ctid
   FROM public.all_batch_flow
  WHERE (
        CASE
            WHEN (all_batch_flow.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.catalog AS
 SELECT all_catalog.revision,
    all_catalog.updated_at,
    all_catalog.is_polled,
    all_catalog.namespace,
    all_catalog.ctid
   FROM public.all_catalog
  WHERE (
        CASE
            WHEN (all_catalog.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.connection AS
 SELECT all_connection.id,
    all_connection.format,
    all_connection.last_version,
    all_connection.counted,
    all_connection.held_until,
    all_connection.namespace,
    all_connection.ctid
   FROM public.all_connection
  WHERE (
        CASE
            WHEN (all_connection.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.definition AS
 SELECT all_definition.kind,
    all_definition.id,
    all_definition.revision,
    all_definition.format,
    all_definition.body,
    all_definition.memberships,
    all_definition.owner,
    all_definition.namespace,
    all_definition.ctid
   FROM public.all_definition
  WHERE (
        CASE
            WHEN (all_definition.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.due AS
 SELECT all_due.flow,
    all_due.name,
    all_due.at,
    all_due.sweep_at,
    all_due.sweeps,
    all_due.pooled,
    all_due.hold,
    all_due.letter,
    all_due.error,
    all_due.step,
    all_due.connection,
    all_due.rank,
    all_due.awaits,
    all_due.released_until,
    all_due.lease,
    all_due.silent_at,
    all_due.should_stop,
    all_due.not_to,
    all_due.tenant,
    all_due.turn,
    all_due.retrying,
    all_due.namespace,
    all_due.ctid
   FROM public.all_due
  WHERE (
        CASE
            WHEN (all_due.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.event AS
 SELECT all_event.aggregate,
    all_event.next_sequence,
    all_event.at,
    all_event.format,
    all_event.body,
    all_event.namespace,
    all_event.ctid
   FROM public.all_event
  WHERE (
        CASE
            WHEN (all_event.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.exclusive AS
 SELECT all_exclusive.key_digest,
    all_exclusive."position",
    all_exclusive.flow,
    all_exclusive.flow_id,
    all_exclusive.held,
    all_exclusive.namespace,
    all_exclusive.ctid
   FROM public.all_exclusive
  WHERE (
        CASE
            WHEN (all_exclusive.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.failed_wait AS
 SELECT all_failed_wait.flow,
    all_failed_wait.token,
    all_failed_wait.flow_id,
    all_failed_wait.name,
    all_failed_wait.key_digest,
    all_failed_wait.since,
    all_failed_wait.at,
    all_failed_wait.namespace,
    all_failed_wait.ctid
   FROM public.all_failed_wait
  WHERE (
        CASE
            WHEN (all_failed_wait.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.failure AS
 SELECT all_failure."position",
    all_failure.at,
    all_failure.step,
    all_failure.code,
    all_failure.status,
    all_failure.namespace,
    all_failure.ctid
   FROM public.all_failure
  WHERE (
        CASE
            WHEN (all_failure.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.feed_value AS
 SELECT all_feed_value.id,
    all_feed_value.version,
    all_feed_value.next_sequence,
    all_feed_value.updated_at,
    all_feed_value.value,
    all_feed_value.keyed,
    all_feed_value.failed_at,
    all_feed_value.namespace,
    all_feed_value.ctid
   FROM public.all_feed_value
  WHERE (
        CASE
            WHEN (all_feed_value.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.firing AS
 SELECT all_firing.flow,
    all_firing.sequence,
    all_firing.trigger,
    all_firing.flow_id,
    all_firing.due_at,
    all_firing.at,
    all_firing.namespace,
    all_firing.ctid
   FROM public.all_firing
  WHERE (
        CASE
            WHEN (all_firing.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
ALTER TABLE public.all_flow_state ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.flow_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW public.flow_state AS
 SELECT all_flow_state.key,
    all_flow_state.root,
    all_flow_state."position",
    all_flow_state.created_at,
    all_flow_state.deactivated_at,
    all_flow_state.reserved_until,
    all_flow_state.version,
    all_flow_state.next_sequence,
    all_flow_state.format,
    all_flow_state.status,
    all_flow_state.id,
    all_flow_state.head,
    all_flow_state.records,
    all_flow_state.put_off_to,
    all_flow_state.namespace,
    all_flow_state.ctid
   FROM public.all_flow_state
  WHERE (
        CASE
            WHEN (all_flow_state.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.heartbeat AS
 SELECT all_heartbeat.digest,
    all_heartbeat.leases,
    all_heartbeat.heard_until,
    all_heartbeat.namespace,
    all_heartbeat.ctid
   FROM public.all_heartbeat
  WHERE (
        CASE
            WHEN (all_heartbeat.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.keyed_value AS
 SELECT all_keyed_value.id,
    all_keyed_value.version,
    all_keyed_value.key,
    all_keyed_value.next_sequence,
    all_keyed_value.updated_at,
    all_keyed_value.oldest_event_at,
    all_keyed_value.value,
    all_keyed_value.failed_at,
    all_keyed_value.namespace,
    all_keyed_value.ctid
   FROM public.all_keyed_value
  WHERE (
        CASE
            WHEN (all_keyed_value.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.label AS
 SELECT all_label.name,
    all_label."position",
    all_label.namespace,
    all_label.ctid
   FROM public.all_label
  WHERE (
        CASE
            WHEN (all_label.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE TABLE public.listening (
    only_row boolean DEFAULT true NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL,
    CONSTRAINT listening_only_row_check CHECK (only_row)
)
WITH (fillfactor='10');
CREATE VIEW public.memo AS
 SELECT all_memo.key,
    all_memo.expires_at,
    all_memo.outputs,
    all_memo.namespace,
    all_memo.ctid
   FROM public.all_memo
  WHERE (
        CASE
            WHEN (all_memo.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.metric AS
 SELECT all_metric.series,
    all_metric.value,
    all_metric.namespace,
    all_metric.ctid
   FROM public.all_metric
  WHERE (
        CASE
            WHEN (all_metric.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE TABLE public.migration (
    name text NOT NULL
);
CREATE TABLE public.namespace (
    id text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL,
    name text NOT NULL,
    secrets text[] NOT NULL
);
ALTER TABLE public.namespace ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.namespace_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.namespace_revision (
    revision bigint NOT NULL
);
CREATE TABLE public.node (
    id text NOT NULL COLLATE pg_catalog."C",
    last_seen bigint NOT NULL,
    last_beat bigint
)
WITH (fillfactor='20');
CREATE VIEW public.outbox_reader AS
 SELECT all_outbox_reader.trigger,
    all_outbox_reader.reader,
    all_outbox_reader.until,
    all_outbox_reader.trouble,
    all_outbox_reader.namespace,
    all_outbox_reader.ctid
   FROM public.all_outbox_reader
  WHERE (
        CASE
            WHEN (all_outbox_reader.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.pause AS
 SELECT all_pause.step,
    all_pause.namespace,
    all_pause.ctid
   FROM public.all_pause
  WHERE (
        CASE
            WHEN (all_pause.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.plan AS
 SELECT all_plan.hash,
    all_plan.format,
    all_plan.body,
    all_plan.namespace,
    all_plan.ctid
   FROM public.all_plan
  WHERE (
        CASE
            WHEN (all_plan.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.plan_tally AS
 SELECT all_plan_tally.plan,
    all_plan_tally.created_at,
    all_plan_tally.flows,
    all_plan_tally.namespace,
    all_plan_tally.ctid
   FROM public.all_plan_tally
  WHERE (
        CASE
            WHEN (all_plan_tally.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.record AS
 SELECT all_record.flow,
    all_record.name,
    all_record.body,
    all_record.namespace,
    all_record.ctid
   FROM public.all_record
  WHERE (
        CASE
            WHEN (all_record.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.runner AS
 SELECT all_runner.id,
    all_runner.steps,
    all_runner.holding,
    all_runner.last_seen,
    all_runner.live_until,
    all_runner.namespace,
    all_runner.ctid
   FROM public.all_runner
  WHERE (
        CASE
            WHEN (all_runner.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.schedule_tick AS
 SELECT all_schedule_tick.id,
    all_schedule_tick.revision,
    all_schedule_tick.last_tick,
    all_schedule_tick.next_tick,
    all_schedule_tick.error,
    all_schedule_tick.last_flow,
    all_schedule_tick.last_skipped,
    all_schedule_tick.missed,
    all_schedule_tick.missed_since,
    all_schedule_tick.missed_until,
    all_schedule_tick.namespace,
    all_schedule_tick.ctid
   FROM public.all_schedule_tick
  WHERE (
        CASE
            WHEN (all_schedule_tick.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.signal AS
 SELECT all_signal.id,
    all_signal."position",
    all_signal.name,
    all_signal.key_digest,
    all_signal.key,
    all_signal.fingerprint,
    all_signal.accepted_at,
    all_signal.expires_at,
    all_signal.status,
    all_signal.endings,
    all_signal.flow_id,
    all_signal.step_id,
    all_signal.types,
    all_signal.content,
    all_signal.token,
    all_signal.meant_for,
    all_signal.namespace,
    all_signal.ctid
   FROM public.all_signal
  WHERE (
        CASE
            WHEN (all_signal.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
ALTER TABLE public.all_signal ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.signal_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW public.slot AS
 SELECT all_slot.step,
    all_slot.number,
    all_slot.namespace,
    all_slot.ctid
   FROM public.all_slot
  WHERE (
        CASE
            WHEN (all_slot.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.step_health AS
 SELECT all_step_health.node,
    all_step_health.step,
    all_step_health.hold,
    all_step_health.error,
    all_step_health.namespace,
    all_step_health.ctid
   FROM public.all_step_health
  WHERE (
        CASE
            WHEN (all_step_health.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.token AS
 SELECT all_token.name,
    all_token.hash,
    all_token.role,
    all_token.groups,
    all_token.created_at,
    all_token.expires_at,
    all_token.last_used,
    all_token.namespace,
    all_token.ctid
   FROM public.all_token
  WHERE (
        CASE
            WHEN (all_token.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.trigger_error AS
 SELECT all_trigger_error.trigger,
    all_trigger_error.error,
    all_trigger_error.namespace,
    all_trigger_error.ctid
   FROM public.all_trigger_error
  WHERE (
        CASE
            WHEN (all_trigger_error.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.trigger_failure AS
 SELECT all_trigger_failure.trigger,
    all_trigger_failure.id,
    all_trigger_failure."position",
    all_trigger_failure.at,
    all_trigger_failure.flow_id,
    all_trigger_failure.error,
    all_trigger_failure.body,
    all_trigger_failure.lasts,
    all_trigger_failure.namespace,
    all_trigger_failure.ctid
   FROM public.all_trigger_failure
  WHERE (
        CASE
            WHEN (all_trigger_failure.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
ALTER TABLE public.all_trigger_failure ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.trigger_failure_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE VIEW public.trigger_filter AS
 SELECT all_trigger_filter.cause,
    all_trigger_filter.trigger,
    all_trigger_filter.tags,
    all_trigger_filter.goals,
    all_trigger_filter.namespace,
    all_trigger_filter.ctid
   FROM public.all_trigger_filter
  WHERE (
        CASE
            WHEN (all_trigger_filter.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.trigger_refused AS
 SELECT all_trigger_refused.trigger,
    all_trigger_refused.count,
    all_trigger_refused.last_at,
    all_trigger_refused.last_reason,
    all_trigger_refused.namespace,
    all_trigger_refused.ctid
   FROM public.all_trigger_refused
  WHERE (
        CASE
            WHEN (all_trigger_refused.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
CREATE VIEW public.wait AS
 SELECT all_wait.flow,
    all_wait.token,
    all_wait."position",
    all_wait.name,
    all_wait.key_digest,
    all_wait.since,
    all_wait.body,
    all_wait.assignee,
    all_wait.namespace,
    all_wait.ctid
   FROM public.all_wait
  WHERE (
        CASE
            WHEN (all_wait.namespace = public.current_namespace()) THEN true
            ELSE NULL::boolean
        END IS NOT NULL);
ALTER TABLE public.all_wait ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.wait_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.all_attention (flow, token, root, kind, "position", namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', 'c8854f87246737cfc42c9880d34d7554', '\xc88eaa2c777744986efe94228fc04077', 'in_doubt', 9, 0);
INSERT INTO public.all_attention (flow, token, root, kind, "position", namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', '8d9a13787401361350153b4146d35096', '\xc88eaa2c777744986efe94228fc04077', 'kept', 9, 0);
INSERT INTO public.all_attention (flow, token, root, kind, "position", namespace) VALUES ('\xf9825c5bc6be381163808d3073e00d52', 'ae80151732ebbe14a5da19a7310fd2d7', '\xf9825c5bc6be381163808d3073e00d52', 'not_folded', 10, 0);
INSERT INTO public.all_attention (flow, token, root, kind, "position", namespace) VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', '1d8b1dcd8913ad83cffe6f703873ae6c', '\x8bde98e78a3ac8d48a14e4018d56334f', 'late_signal', 11, 0);
INSERT INTO public.all_attention (flow, token, root, kind, "position", namespace) VALUES ('\xfe3048faf1c61323c21255637794f276', '91ab11fec56c4075e174f747368dda45', '\xfe3048faf1c61323c21255637794f276', 'not_undone', 12, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('bc239c77-a32a-4f05-bf1f-dded324eb21d', 1798775335196, '"ops"', NULL, 'create', '"step/print"', NULL, 1, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('18264e12-b3ba-4051-b627-912f5f2282a5', 1798775335196, '"ops"', NULL, 'create', '"step/approval"', NULL, 2, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('740e74f9-0cbb-468e-a4b9-8d00bf3dae19', 1798775335196, '"ops"', NULL, 'create', '"step/nudge"', NULL, 3, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('c1888315-39d5-40e9-81dd-68b715230431', 1798775335196, '"ops"', NULL, 'create', '"step/refund"', NULL, 4, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('e5da675d-d3ed-4cf2-8664-074a7271d710', 1798775335196, '"ops"', NULL, 'create', '"step/revise"', NULL, 5, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('8c31729d-5a85-4eab-9484-df7a9beb1426', 1798775335196, '"ops"', NULL, 'create', '"step/refine"', NULL, 6, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('4e54b693-b36a-4207-b22a-f5b438457cca', 1798775335196, '"ops"', NULL, 'create', '"step/bill"', NULL, 7, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('d62d74c3-8353-47ef-a7e6-4e0e7a3f7704', 1798775335196, '"ops"', NULL, 'create', '"step/month"', NULL, 8, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('4b50680a-91e6-4288-afee-cdac5c8ca352', 1798775335196, '"ops"', NULL, 'create', '"step/charge"', NULL, 9, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('2c608129-1baf-4cc5-8ca6-8dbaf2031a0c', 1798775335196, '"ops"', NULL, 'create', '"step/ship"', NULL, 10, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('9a5c2f02-7ecb-43f7-8971-b257db8bced4', 1798775335196, '"ops"', NULL, 'create', '"step/pack"', NULL, 11, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('4bee1d2d-437f-498c-ac5d-00272557b41c', 1798775335196, '"ops"', NULL, 'create', '"step/label"', NULL, 12, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('a020379d-1c81-45dd-9b8f-30ff9f4b271e', 1798775335196, '"ops"', NULL, 'create', '"step/hold"', NULL, 13, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('64b6a6da-d8e6-4d21-b7da-548808b0abfa', 1798775335196, '"ops"', NULL, 'create', '"step/refuse"', NULL, 14, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('1ea6f2a2-0914-4271-8afa-991b55215a6c', 1798775335196, '"ops"', NULL, 'create', '"step/payment"', NULL, 15, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('36303b65-63f7-4a0a-8a47-c5657e903476', 1798775335196, '"ops"', NULL, 'create', '"step/count"', NULL, 16, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('7ea0a0c0-4d5d-45b8-b6bb-485ae00db42b', 1798775335196, '"ops"', NULL, 'create', '"step/go"', NULL, 17, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('c0ea49bd-67d6-44a2-91fe-24b5637e86ce', 1798775335196, '"ops"', NULL, 'create', '"step/notify"', NULL, 18, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('87c17f60-2cc1-403b-8d84-abe8ab182c45', 1798775335196, '"ops"', NULL, 'create', '"feed/tally"', NULL, 19, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('30ba1f07-2c83-4a89-aee9-8a93d5c32e4b', 1798775335196, '"ops"', NULL, 'create', '"trigger/orders"', NULL, 20, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('9c05b801-d3f3-4b6c-a0ef-34c00faf84e2', 1798775337561, '"ops"', NULL, 'update', '"step/notify"', NULL, 21, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('2f8c229c-a4a6-4b9d-bf7a-715c0aab03bc', 1798775337811, '"ops"', NULL, 'update', '"step/notify"', NULL, 22, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('11f9dcca-6891-4ebf-a8ca-ca16444fb719', 1798775337916, '"ops"', NULL, 'replan', '"flow/replanned"', NULL, 23, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('05c52d0c-49fb-429c-b29b-9f60751c19df', 1798775338106, '"ops"', NULL, 'cancel', '"flow/waived"', '"without an undo: done by phone"', 24, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('1f1e6b97-b04e-42aa-8dcf-99351384e8c3', 1798775338388, '"ops"', NULL, 'batch', '"batch/sweep"', '"cancel"', 25, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('781b8b64-acb3-454c-a9d9-c373004d5d69', 1798775338826, '"ops"', NULL, 'cancel', '"flow/swept-1"', '"sold out"', 26, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('662f6cd1-52d9-4042-b82c-65b8593eda53', 1798775338898, '"ops"', NULL, 'create', '"namespace/billing"', NULL, 27, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('67c84c7e-96c9-435b-917e-4b5228c686fd', 1798775338967, '"ops"', NULL, 'create', '"step/print"', NULL, 28, 1);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('f4bab52e-ff89-46d7-bcdc-6e987914dca6', 1798775339052, '"ops"', NULL, 'create', '"token/ann"', '"approver"', 29, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('7fb8352c-727d-4081-a8c9-ca818879e68a', 1798775340197, '"ops"', NULL, 'create', '"schedule/yearly"', NULL, 30, 0);
INSERT INTO public.all_batch (id, "position", version, due_at, ended_at, body, filter, options, namespace) OVERRIDING SYSTEM VALUE VALUES ('sweep', 1, 2, 1798775438815, NULL, '{"id":"sweep","action":"cancel","options":{},"rate":0.01,"by":{"actor":"ops"},"seed":"4adb87b338546ca1745dab54e2435ace","created_at":1798775338372,"matched":2,"version":2,"done":1,"due_at":1798775438815}', '{"id_prefix":"swept"}', '!e89cbb63:zYq641y7Op4b689Ljl8QLEjcnOsIeR6vApzJqLmE/HUZjb9rGSWGG43H+zjz9PIRxg==', 0);
INSERT INTO public.all_batch_flow (batch, place, flow, flow_id, created_at, status, error, answer, retry_id, retry, other_entries, namespace) VALUES (1, 1, '\x1b1c67b9069c1a1600243ecd1c283411', 'swept-2', 1798775338249, 'pending', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.all_batch_flow (batch, place, flow, flow_id, created_at, status, error, answer, retry_id, retry, other_entries, namespace) VALUES (1, 0, '\x8dd954d1bfff2d3df0a9413db00849c9', 'swept-1', 1798775338149, 'done', 'null', 'null', NULL, NULL, '{}', 0);
INSERT INTO public.all_catalog (revision, updated_at, namespace, is_polled) VALUES (1, 1798775338967, 1, false);
INSERT INTO public.all_catalog (revision, updated_at, namespace, is_polled) VALUES (4, 1798775340197, 0, false);
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'print', 1, 3, '{"id":"print","name":"print","type":"runner","attributes":[{"name":"pages","role":"output"},{"name":"text","role":"required"}],"runner":{"invoke":{"heartbeat":3600000}}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'approval', 1, 3, '{"id":"approval","name":"approval","type":"wait","attributes":[{"name":"approved","role":"output"}],"wait":{"signal":"approval","remind":{"after":[90000],"goals":[["nudge"]]},"assignee":"finance"},"require":{"language":"argyll","text":"approved"}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'nudge', 1, 3, '{"id":"nudge","name":"nudge","type":"service","http":{"invoke":{"endpoint":"http://shop.invalid/nudge"}},"work":{"max_retries":0}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'refund', 1, 3, '{"id":"refund","name":"refund","type":"service","attributes":[{"name":"card","role":"required","sensitive":true}],"http":{"invoke":{"endpoint":"http://shop.invalid/refund"}},"work":{"max_retries":0},"after":["approval"]}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'revise', 1, 3, '{"id":"revise","name":"revise","type":"script","attributes":[{"name":"draft","role":"required"},{"name":"revised","role":"output"}],"script":{"language":"argyll","text":"{revised: draft * 10}"}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'refine', 1, 3, '{"id":"refine","name":"refine","type":"flow","attributes":[{"name":"draft","role":"required"},{"name":"revised","role":"output"}],"flow":{"goals":[["revise"]],"repeat":{"until":{"language":"argyll","text":"pass == 2"},"max":3,"carry":[["draft","revised"]],"delays":[90000]}}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'bill', 1, 3, '{"id":"bill","name":"bill","type":"service","attributes":[{"name":"customer","role":"required"},{"name":"invoice","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/bill","mode":"async","timeout":3600000}},"work":{"max_retries":0}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'month', 1, 3, '{"id":"month","name":"month","type":"flow","attributes":[{"name":"customer","role":"required"}],"flow":{"goals":[["bill"]],"detach":{"id":"bill-{customer}"}}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'charge', 1, 3, '{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'ship', 1, 3, '{"id":"ship","name":"ship","type":"service","attributes":[{"name":"amount","role":"required"}],"handling":"final","http":{"invoke":{"endpoint":"http://shop.invalid/ship"}},"work":{"max_retries":0}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'pack', 1, 3, '{"id":"pack","name":"pack","type":"service","attributes":[{"name":"amount","role":"required"},{"name":"box","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/pack","mode":"async","timeout":3600000}},"work":{"max_retries":0}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'label', 1, 3, '{"id":"label","name":"label","type":"script","attributes":[{"name":"box","role":"required"}],"script":{"language":"argyll","text":"1"}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'hold', 1, 3, '{"id":"hold","name":"hold","type":"service","attributes":[{"name":"seat","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/hold"},"compensate":{"endpoint":"http://shop.invalid/undo/hold"}},"work":{"init_backoff":90000,"max_backoff":90000}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'refuse', 1, 3, '{"id":"refuse","name":"refuse","type":"script","attributes":[{"name":"seat","role":"required"}],"script":{"language":"argyll","text":"1 / 0"}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'payment', 1, 3, '{"id":"payment","name":"payment","type":"wait","wait":{"duration":1,"signal":"payment"}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'count', 1, 3, '{"id":"count","name":"count","type":"script","attributes":[{"name":"counted","role":"output"}],"script":{"language":"argyll","text":"{counted: 4}"}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'go', 1, 3, '{"id":"go","name":"go","type":"wait","wait":{"signal":"go"}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('feed', 'tally', 1, 3, '{"id":"tally","name":"tally","seed":"0","attributes":["counted"],"fold":{"language":"argyll","text":"feed + counted / 0"}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('trigger', 'orders', 1, 3, '{"id":"orders","script":{"language":"argyll","text":"{start: {id: \"ordered\", goals: [\"greet\"], inputs: body}}"},"webhook":{"scheme":"token","secret":"${ARGYLL_SECRET_HOOK}"}}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'notify', 3, 3, '{"id":"notify","name":"notify","type":"service","http":{"invoke":{"endpoint":"http://shop.invalid/mended"}},"work":{"max_retries":0},"after":["go"]}', '{}', 0, 'shop');
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('step', 'print', 1, 3, '{"id":"print","name":"print","type":"runner","attributes":[{"name":"pages","role":"output"},{"name":"text","role":"required"}],"runner":{"invoke":{"heartbeat":3600000}}}', '{}', 1, NULL);
INSERT INTO public.all_definition (kind, id, revision, format, body, memberships, namespace, owner) VALUES ('schedule', 'yearly', 4, 3, '{"id":"yearly","cron":"@yearly","flow":{"goals":[["nudge"]]},"paused":true}', '{}', 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\xe6879557c848b0a60d859602d45cd70c', 'work/d531848726786d01656962cd6930f12a', 1798778935434, 1798778933934, 0, false, NULL, NULL, NULL, 'print', NULL, 3, NULL, NULL, 284687602047922742, 1798778936434, false, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x45e9addf020b3a382af3c392b18bbd80', 'work/7a8226decc05359645904711bc6acbb5', 1798775335555, NULL, 0, true, 'runner/print', NULL, NULL, 'print', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, 189989062799312, 1, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x45e9addf020b3a382af3c392b18bbd80', 'deadline', 1798775425555, 1798775424055, 0, false, NULL, NULL, NULL, NULL, NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, 189989062799312, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x72a45279d00cef23890fed5bf5ef9abc', 'work/c6412807a4625d608e657562fef4dcc9', 1798775425729, 1798775424229, 0, false, NULL, NULL, NULL, 'approval', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x72a45279d00cef23890fed5bf5ef9abc', 'deadline', 1798778935724, 1798778934224, 0, false, NULL, NULL, NULL, NULL, NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\xc71b18a6f321b3ec4c81d7a087302703', 'deadline', 1798775425923, 1798775424423, 0, false, NULL, NULL, NULL, NULL, NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x03e9f3df3bfe2b2e89aae02300a1c97a', 'work/e7f978bbc55e64137a7994d2f0c49ce4', 1798775426718, 1798775425218, 0, true, NULL, NULL, NULL, 'refine', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x4b5818956ea31ad076508dd791c5a0a1', 'work/d85b4300f5efd16b0a2d530439789333', 1798778936876, 1798778935376, 0, false, NULL, NULL, NULL, 'bill', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\xfe3048faf1c61323c21255637794f276', 'work/91ab11fec56c4075e174f747368dda45', 1798775429754, 1798775428254, 0, true, NULL, NULL, NULL, 'hold', NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{"undo": true, "error": "\"HTTP 503: it went wrong\"", "since": 1798775337458, "status": 503}');
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x789ae93e956f332b21f64b2d86587e3d', 'work/1a9257aec6d2c16d7f32eae586af050b', 1798778938037, 1798778936537, 0, false, NULL, NULL, NULL, 'pack', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x45e9addf020b3a382af3c392b18bbd80', 'work/e20d3c418c932f278090aadc74baee96', 1798775339009, NULL, 0, true, 'runner/print', NULL, NULL, 'print', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, NULL);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 20, 1798775335196, 3, '[["step_registered",{"step":{"id":"print","name":"print","type":"runner","tags":[],"attributes":{"pages":{"role":"output","type":"any"},"text":{"role":"required","type":"any"}},"handling":"standard","runner":{"invoke":{"heartbeat":3600000}}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"approval","name":"approval","type":"wait","tags":[],"attributes":{"approved":{"role":"output","type":"any"}},"require":{"language":"argyll","script":"approved"},"handling":"standard","wait":{"signal":"approval","remind":{"after":[90000],"goals":{"steps":["nudge"]}},"assignee":"finance"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"nudge","name":"nudge","type":"service","tags":[],"attributes":{},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/nudge","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"refund","name":"refund","type":"service","tags":[],"attributes":{"card":{"role":"required","type":"any","sensitive":true}},"after":["approval"],"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/refund","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"revise","name":"revise","type":"script","tags":[],"attributes":{"draft":{"role":"required","type":"any"},"revised":{"role":"output","type":"any"}},"handling":"standard","script":{"language":"argyll","script":"{revised: draft * 10}"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"refine","name":"refine","type":"flow","tags":[],"attributes":{"draft":{"role":"required","type":"any"},"revised":{"role":"output","type":"any"}},"handling":"standard","flow":{"goals":{"steps":["revise"]},"repeat":{"until":{"language":"argyll","script":"pass == 2"},"max":3,"carry":{"draft":"revised"},"delays":[90000]}}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"bill","name":"bill","type":"service","tags":[],"attributes":{"customer":{"role":"required","type":"any"},"invoice":{"role":"output","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/bill","method":"POST","mode":"async","timeout":3600000}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"month","name":"month","type":"flow","tags":[],"attributes":{"customer":{"role":"required","type":"any"}},"handling":"standard","flow":{"goals":{"steps":["bill"]},"detach":{"id":"bill-{customer}"}}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"charge","name":"charge","type":"service","tags":[],"attributes":{"amount":{"role":"output","type":"any","compensated":true}},"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge","method":"POST","mode":"sync"},"compensate":{"endpoint":"http://shop.invalid/undo/charge","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"ship","name":"ship","type":"service","tags":[],"attributes":{"amount":{"role":"required","type":"any"}},"handling":"final","http":{"invoke":{"endpoint":"http://shop.invalid/ship","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"pack","name":"pack","type":"service","tags":[],"attributes":{"amount":{"role":"required","type":"any"},"box":{"role":"output","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/pack","method":"POST","mode":"async","timeout":3600000}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"label","name":"label","type":"script","tags":[],"attributes":{"box":{"role":"required","type":"any"}},"handling":"standard","script":{"language":"argyll","script":"1"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"hold","name":"hold","type":"service","tags":[],"attributes":{"seat":{"role":"output","type":"any","compensated":true}},"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/hold","method":"POST","mode":"sync"},"compensate":{"endpoint":"http://shop.invalid/undo/hold","method":"POST","mode":"sync"}},"work_config":{"init_backoff":90000,"max_backoff":90000}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"refuse","name":"refuse","type":"script","tags":[],"attributes":{"seat":{"role":"required","type":"any"}},"handling":"standard","script":{"language":"argyll","script":"1 / 0"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"payment","name":"payment","type":"wait","tags":[],"attributes":{},"handling":"standard","wait":{"for":1,"signal":"payment"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"count","name":"count","type":"script","tags":[],"attributes":{"counted":{"role":"output","type":"any"}},"handling":"standard","script":{"language":"argyll","script":"{counted: 4}"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"go","name":"go","type":"wait","tags":[],"attributes":{},"handling":"standard","wait":{"signal":"go"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"notify","name":"notify","type":"service","tags":[],"attributes":{},"after":["go"],"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/mended","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["feed_registered",{"feed":{"id":"tally","name":"tally","value":"0","attributes":["counted"],"fold":{"language":"argyll","script":"feed + counted / 0"}},"owner":"shop","actor":"ops"}],["trigger_registered",{"trigger":{"id":"orders","webhook":{"scheme":"token","secret":"${ARGYLL_SECRET_HOOK}"},"script":{"language":"argyll","script":"{start: {id: \"ordered\", goals: [\"greet\"], inputs: body}}"}},"owner":"shop","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xe6879557c848b0a60d859602d45cd70c', 2, 1798775335331, 3, '[["flow_started",{"init":{"text":["a ticket"]},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"print","inputs":{"text":"a ticket"},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xe6879557c848b0a60d859602d45cd70c', 3, 1798775335434, 3, '[["work_started",{"step_id":"print","token":"d531848726786d01656962cd6930f12a"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xe6879557c848b0a60d859602d45cd70c', 4, 1798775335518, 3, '[["work_progress",{"step_id":"print","token":"d531848726786d01656962cd6930f12a","progress":{"page":1},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x45e9addf020b3a382af3c392b18bbd80', 2, 1798775335555, 3, '[["flow_started",{"init":{"text":["a receipt"]},"feeds":{},"tags":["tenant:acme"],"actor":"ops"}],["step_started",{"step_id":"print","inputs":{"text":"a receipt"},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x72a45279d00cef23890fed5bf5ef9abc', 3, 1798775335729, 3, '[["flow_started",{"init":{"card":["[sensitive]"]},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"approval","inputs":{},"actor":"ops"}],["work_started",{"step_id":"approval","token":"c6412807a4625d608e657562fef4dcc9","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xc71b18a6f321b3ec4c81d7a087302703', 3, 1798775335940, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"go","inputs":{},"actor":"ops"}],["work_started",{"step_id":"go","token":"6c69d57cc1c8d0ac0c17d13557ea72bb","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x03e9f3df3bfe2b2e89aae02300a1c97a', 3, 1798775336045, 3, '[["flow_started",{"init":{"draft":[1]},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"refine","inputs":{"draft":1},"actor":"ops"}],["work_started",{"step_id":"refine","token":"2082c9c7dea669b5ee8b5b35f4363a2a","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x97cfd2ce47c6d352ff6bf764ec290bcd', 6, 1798775336095, 3, '[["flow_started",{"init":{"draft":[1]},"feeds":{},"tags":[]}],["step_started",{"step_id":"revise","inputs":{"draft":1}}],["work_started",{"step_id":"revise","token":"44a81370757cc0512b6bc3cfa3ac7d47"}],["work_succeeded",{"step_id":"revise","token":"44a81370757cc0512b6bc3cfa3ac7d47","outputs":{"revised":10}}],["attribute_set",{"step_id":"revise","key":"revised","value":10}],["step_completed",{"step_id":"revise","outputs":{"revised":10},"duration":0}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x97cfd2ce47c6d352ff6bf764ec290bcd', 7, 1798775336683, 3, '[["flow_completed",{"result":{"revised":10}}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x03e9f3df3bfe2b2e89aae02300a1c97a', 4, 1798775336718, 3, '[["work_succeeded",{"step_id":"refine","token":"2082c9c7dea669b5ee8b5b35f4363a2a","outputs":{"revised":10}}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x74f8c746dd8cf99cc152fc378576a0d9', 8, 1798775336827, 3, '[["flow_started",{"init":{"customer":[7]},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"month","inputs":{"customer":7},"actor":"ops"}],["work_started",{"step_id":"month","token":"f93d44180855b6baecee2788a33e9de1","actor":"ops"}],["flow_detached",{"step_id":"month","token":"f93d44180855b6baecee2788a33e9de1","detached_flow_id":"bill-7","actor":"ops"}],["work_succeeded",{"step_id":"month","token":"f93d44180855b6baecee2788a33e9de1","outputs":{},"actor":"ops"}],["step_completed",{"step_id":"month","outputs":{},"duration":0,"actor":"ops"}],["flow_completed",{"result":{},"actor":"ops"}],["flow_deactivated",{"status":"completed","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x4b5818956ea31ad076508dd791c5a0a1', 3, 1798775336876, 3, '[["flow_started",{"init":{"customer":[7]},"feeds":{},"tags":[]}],["step_started",{"step_id":"bill","inputs":{"customer":7}}],["work_started",{"step_id":"bill","token":"d85b4300f5efd16b0a2d530439789333"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', 2, 1798775336913, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"charge","inputs":{},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', 3, 1798775336945, 3, '[["work_started",{"step_id":"charge","token":"8d9a13787401361350153b4146d35096"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', 8, 1798775336966, 3, '[["work_succeeded",{"step_id":"charge","token":"8d9a13787401361350153b4146d35096","outputs":{"amount":5}}],["attribute_set",{"step_id":"charge","key":"amount","value":5}],["step_completed",{"step_id":"charge","outputs":{"amount":5},"duration":53}],["step_started",{"step_id":"ship","inputs":{"amount":5}}],["work_started",{"step_id":"ship","token":"c8854f87246737cfc42c9880d34d7554"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', 15, 1798775336999, 3, '[["work_not_completed",{"step_id":"ship","token":"c8854f87246737cfc42c9880d34d7554","error":"HTTP 502: it went wrong"}],["work_failed",{"step_id":"ship","token":"c8854f87246737cfc42c9880d34d7554","error":"HTTP 502: it went wrong","code":"gave_up"}],["attention_needed",{"step_id":"ship","token":"c8854f87246737cfc42c9880d34d7554","kind":"in_doubt","error":"HTTP 502: it went wrong"}],["step_failed",{"step_id":"ship","unsatisfied":[],"error":"HTTP 502: it went wrong","code":"gave_up"}],["flow_failed",{"error":"step ship failed: HTTP 502: it went wrong","code":"gave_up"}],["attention_needed",{"step_id":"charge","token":"8d9a13787401361350153b4146d35096","kind":"kept","error":"step ship was built on it, and can''t be taken back"}],["flow_deactivated",{"status":"failed"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xf9825c5bc6be381163808d3073e00d52', 10, 1798775337109, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"count","inputs":{},"actor":"ops"}],["work_started",{"step_id":"count","token":"adbd5e35758619aaa36dd6370ca6308d","actor":"ops"}],["work_succeeded",{"step_id":"count","token":"adbd5e35758619aaa36dd6370ca6308d","outputs":{"counted":4},"actor":"ops"}],["attribute_set",{"step_id":"count","key":"counted","value":4,"actor":"ops"}],["step_completed",{"step_id":"count","outputs":{"counted":4},"duration":0,"actor":"ops"}],["flow_completed",{"result":{"counted":4},"actor":"ops"}],["feed_fold_failed",{"feed_id":"tally","version":"4aab9507cf9f32195ae2c4343025e3ccfe6c641f63a5a0c166466260b310cae6","flow_id":"unfolded","step_id":"count","outputs":{"counted":4},"error":"line 1, column 16: arithmetic error: division by zero","actor":"ops"}],["attention_needed",{"step_id":"count","token":"ae80151732ebbe14a5da19a7310fd2d7","kind":"not_folded","error":"feed tally: line 1, column 16: arithmetic error: division by zero"}],["flow_deactivated",{"status":"completed","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x789ae93e956f332b21f64b2d86587e3d', 3, 1798775338017, 3, '[["work_started",{"step_id":"charge","token":"8afef6a6fbe95c6783a7fec203fc51a1"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xaf95fd077678f953afd02cae743d2a7c', 1, 1798775337109, 3, '[["feed_fold_failed",{"feed_id":"tally","version":"4aab9507cf9f32195ae2c4343025e3ccfe6c641f63a5a0c166466260b310cae6","flow_id":"unfolded","step_id":"count","outputs":{"counted":4},"error":"line 1, column 16: arithmetic error: division by zero","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', 3, 1798775337197, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"payment","inputs":{},"actor":"ops"}],["work_started",{"step_id":"payment","token":"1d8b1dcd8913ad83cffe6f703873ae6c","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', 8, 1798775337324, 3, '[["attention_needed",{"step_id":"payment","token":"1d8b1dcd8913ad83cffe6f703873ae6c","kind":"late_signal","error":"signal late came too late for this wait"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xfe3048faf1c61323c21255637794f276', 2, 1798775337353, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"hold","inputs":{},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 21, 1798775337561, 3, '[["step_updated",{"step":{"id":"notify","name":"notify","type":"service","tags":[],"attributes":{},"after":["go"],"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/mistyped","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x40d50a7035c09a06f316692d886f08fc', 3, 1798775337677, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"go","inputs":{},"actor":"ops"}],["work_started",{"step_id":"go","token":"e310b2b46dd4c59483f83d10c5314a1d","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 22, 1798775337811, 3, '[["step_updated",{"step":{"id":"notify","name":"notify","type":"service","tags":[],"attributes":{},"after":["go"],"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/mended","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x40d50a7035c09a06f316692d886f08fc', 4, 1798775337916, 3, '[["flow_replanned",{"changed":["notify"],"added":[],"removed":[],"kept":[],"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x789ae93e956f332b21f64b2d86587e3d', 2, 1798775337980, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"charge","inputs":{},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x789ae93e956f332b21f64b2d86587e3d', 11, 1798775338106, 3, '[["undo_waived",{"actor":"ops"}],["flow_failed",{"error":"cancelled: done by phone","code":"cancelled","actor":"ops"}],["step_skipped",{"step_id":"label","reason":"the flow failed","unsatisfied":[],"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x8dd954d1bfff2d3df0a9413db00849c9', 3, 1798775338149, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"go","inputs":{},"actor":"ops"}],["work_started",{"step_id":"go","token":"c194a17b62256515eb1ceb8be5cb61ce","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x1b1c67b9069c1a1600243ecd1c283411', 3, 1798775338250, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"go","inputs":{},"actor":"ops"}],["work_started",{"step_id":"go","token":"08ee05a76c4f298e25dec7cd0c89ddc8","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 1, 1798775338967, 3, '[["step_registered",{"step":{"id":"print","name":"print","type":"runner","tags":[],"attributes":{"pages":{"role":"output","type":"any"},"text":{"role":"required","type":"any"}},"handling":"standard","runner":{"invoke":{"heartbeat":3600000}}},"actor":"ops"}]]', 1);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x45e9addf020b3a382af3c392b18bbd80', 2, 1798775339009, 3, '[["flow_started",{"init":{"text":["an invoice"]},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"print","inputs":{"text":"an invoice"},"actor":"ops"}]]', 1);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 23, 1798775340197, 3, '[["schedule_registered",{"schedule":{"id":"yearly","cron":"@yearly","timezone":"UTC","flow":{"goals":{"steps":["nudge"]}},"paused":true},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', 7, 1798775337222, 3, '[["work_failed",{"step_id":"payment","token":"1d8b1dcd8913ad83cffe6f703873ae6c","error":"no signal payment within 1 ms","code":"expired"}],["step_failed",{"step_id":"payment","unsatisfied":[],"error":"no signal payment within 1 ms","code":"expired"}],["flow_failed",{"error":"step payment failed: no signal payment within 1 ms","code":"expired"}],["flow_deactivated",{"status":"failed"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xfe3048faf1c61323c21255637794f276', 3, 1798775337376, 3, '[["work_started",{"step_id":"hold","token":"91ab11fec56c4075e174f747368dda45"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xfe3048faf1c61323c21255637794f276', 12, 1798775337424, 3, '[["work_succeeded",{"step_id":"hold","token":"91ab11fec56c4075e174f747368dda45","outputs":{"seat":"9A"}}],["attribute_set",{"step_id":"hold","key":"seat","value":"9A"}],["step_completed",{"step_id":"hold","outputs":{"seat":"9A"},"duration":71}],["step_started",{"step_id":"refuse","inputs":{"seat":"9A"}}],["work_started",{"step_id":"refuse","token":"95efc023a5aafd0f7c5567b2d0c6386b"}],["work_failed",{"step_id":"refuse","token":"95efc023a5aafd0f7c5567b2d0c6386b","error":"script: line 1, column 3: arithmetic error: division by zero","code":"script"}],["step_failed",{"step_id":"refuse","unsatisfied":[],"error":"script: line 1, column 3: arithmetic error: division by zero","code":"script"}],["flow_failed",{"error":"step refuse failed: script: line 1, column 3: arithmetic error: division by zero","code":"script"}],["comp_started",{"step_id":"hold","token":"91ab11fec56c4075e174f747368dda45"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xfe3048faf1c61323c21255637794f276', 16, 1798775337458, 3, '[["comp_failed",{"step_id":"hold","token":"91ab11fec56c4075e174f747368dda45","error":"HTTP 503: it went wrong","code":"gave_up"}],["attention_needed",{"step_id":"hold","token":"91ab11fec56c4075e174f747368dda45","kind":"not_undone","error":"HTTP 503: it went wrong"}],["comp_retry_scheduled",{"step_id":"hold","token":"91ab11fec56c4075e174f747368dda45","retry_count":1,"next_retry_at":"2027-01-01T03:50:29.754Z"}],["flow_deactivated",{"status":"failed"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x789ae93e956f332b21f64b2d86587e3d', 8, 1798775338037, 3, '[["work_succeeded",{"step_id":"charge","token":"8afef6a6fbe95c6783a7fec203fc51a1","outputs":{"amount":5}}],["attribute_set",{"step_id":"charge","key":"amount","value":5}],["step_completed",{"step_id":"charge","outputs":{"amount":5},"duration":57}],["step_started",{"step_id":"pack","inputs":{"amount":5}}],["work_started",{"step_id":"pack","token":"1a9257aec6d2c16d7f32eae586af050b"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x8dd954d1bfff2d3df0a9413db00849c9', 7, 1798775338826, 3, '[["flow_failed",{"error":"cancelled: sold out","code":"cancelled","actor":"ops"}],["work_failed",{"step_id":"go","token":"c194a17b62256515eb1ceb8be5cb61ce","error":"stopped waiting because the flow failed","code":"stopped","actor":"ops"}],["step_failed",{"step_id":"go","unsatisfied":[],"error":"stopped waiting because the flow failed","code":"stopped","actor":"ops"}],["flow_deactivated",{"status":"failed","actor":"ops"}]]', 0);
INSERT INTO public.all_failed_wait (flow, token, flow_id, name, key_digest, since, at, namespace) VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', '1d8b1dcd8913ad83cffe6f703873ae6c', 'unpaid', 'payment', 'a5b3b7c80b9776bf82e7537a59827d81', 1798775337197, 1798775337222, 0);
INSERT INTO public.all_failed_wait (flow, token, flow_id, name, key_digest, since, at, namespace) VALUES ('\x8dd954d1bfff2d3df0a9413db00849c9', 'c194a17b62256515eb1ceb8be5cb61ce', 'swept-1', 'go', '16a219fb48c557f12df4c09f73950b6d', 1798775338149, 1798775338826, 0);
INSERT INTO public.all_failure ("position", at, step, code, status, namespace) VALUES (9, 1798775336999, 'ship', 'gave_up', 502, 0);
INSERT INTO public.all_failure ("position", at, step, code, status, namespace) VALUES (11, 1798775337222, 'payment', 'expired', 0, 0);
INSERT INTO public.all_failure ("position", at, step, code, status, namespace) VALUES (12, 1798775337424, 'refuse', 'script', 0, 0);
INSERT INTO public.all_failure ("position", at, step, code, status, namespace) VALUES (14, 1798775338106, NULL, 'cancelled', 0, 0);
INSERT INTO public.all_failure ("position", at, step, code, status, namespace) VALUES (15, 1798775338826, NULL, 'cancelled', 0, 0);
INSERT INTO public.all_feed_value (id, version, next_sequence, updated_at, value, keyed, namespace, failed_at) VALUES ('tally', '4aab9507cf9f32195ae2c4343025e3ccfe6c641f63a5a0c166466260b310cae6', 1, 1798775335196, '0', false, 0, 1798775337109);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\xe6879557c848b0a60d859602d45cd70c', '\xe6879557c848b0a60d859602d45cd70c', 1, 1798775335321, NULL, NULL, 3, 4, 3, 'active', 'leased', '{"id":"leased","plan":"1c82ffcdeb95e2310339737ae462d2d6d3beff68785d746e1a00f688a51649b9","seed":"3fb02e3906e1b34df21974b4b23d9608","created_at":1798775335321,"updated_at":1798775335518,"start":{"fingerprint":"8e7ef83605b2d2961fdac483a9db5d70cc0cb92d7661538f1626abe1db47ab5b"},"begun":true,"busy_steps":1}', 'init	{"text":1}
init/"text"	["a ticket"]
step/print	{"status":"active","started_at":1798775335331,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
inputs/print	{"text":"a ticket"}
item/d531848726786d01656962cd6930f12a	{"token":"d531848726786d01656962cd6930f12a","step":"print","status":"active","started_at":1798775335434,"invocation":{"sent":true,"progress":{"page":1},"progress_told_at":1798775335518},"turn":"under_way","due":{"at":1798778935434},"attempt":{"claim":"e8518bd8a8f3ef43","due_since":1798775335331,"runner":"printer","lease":{"number":284687602047922742,"silent_at":1798778936434}}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x45e9addf020b3a382af3c392b18bbd80', '\x45e9addf020b3a382af3c392b18bbd80', 2, 1798775335555, NULL, NULL, 1, 2, 3, 'active', 'queued', '{"id":"queued","plan":"1c82ffcdeb95e2310339737ae462d2d6d3beff68785d746e1a00f688a51649b9","seed":"da2f518c971a1bdfcc3f17629059b709","created_at":1798775335555,"updated_at":1798775335555,"start":{"fingerprint":"e797e492d0da8a5aacbbf7dada0cf467f128271cc88a7e83ffffe0698a4b7291","tags":["tenant:acme"],"warn_after":90000},"tenant":"acme","begun":true,"busy_steps":1}', 'init	{"text":1}
init/"text"	["a receipt"]
step/print	{"status":"active","started_at":1798775335555,"work":{"admitted":1,"next":1,"items":1,"unsettled":1},"busy":true}
inputs/print	{"text":"a receipt"}
item/7a8226decc05359645904711bc6acbb5	{"token":"7a8226decc05359645904711bc6acbb5","step":"print","invocation":{},"turn":"admitted","due":{"at":1798775335555,"hold":"runner/print"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x72a45279d00cef23890fed5bf5ef9abc', '\x72a45279d00cef23890fed5bf5ef9abc', 3, 1798775335724, NULL, NULL, 2, 3, 3, 'active', 'gated', '{"id":"gated","plan":"3fea04f005042d87f7e4385a6dc71812aff1d9e2ee157ffc7ea03d9a3702b145","seed":"a827fb368baef1acb1557a33cee6ffaa","created_at":1798775335724,"updated_at":1798775335729,"start":{"timeout":3600000},"key_ids":["e89cbb63"],"begun":true,"busy_steps":1}', 'init	{"card":1}
init/"card"	!e89cbb63:SD/KzwuzbEBi25MLA7RvRmkkYKTSZaGGuPh0Ik7zGB4OJRC9LS2HvxbGX7lY7K53OjKz ["[sensitive]"]
fingerprint	!e89cbb63:22mNEUqqAoeO1Qrx7ubMjhHxB9TJ/GaEb9k0+aghcTm4JykiUkS7FCiwVOi9Kj/IBoYdtdf3Cp2VRM/6t13LjteBcYfgalUoRPmQayxVQ/LLK1a7NZl2Lwxb9jqIGQ== "[sensitive]"
step/refund	{"gathering":{"intakes":{"card":{"seen":1,"passed":[0],"met":true}}}}
step/approval	{"status":"active","started_at":1798775335729,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
item/c6412807a4625d608e657562fef4dcc9	{"token":"c6412807a4625d608e657562fef4dcc9","step":"approval","status":"active","started_at":1798775335729,"invocation":{"sent":true},"turn":"under_way","due":{"at":1798775425729},"attempt":{"reminding":{"until":null}},"signal":{"key":"gated"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\xc71b18a6f321b3ec4c81d7a087302703', '\xc71b18a6f321b3ec4c81d7a087302703', 4, 1798775335923, NULL, NULL, 2, 3, 3, 'active', 'hurried', '{"id":"hurried","plan":"573d4b6aa4fdf6be741cad195bddb5914578e9e4b185c5bdba65480d09ffa773","seed":"7eab383c253b57829a9b6ffa68611085","created_at":1798775335923,"updated_at":1798775335940,"start":{"fingerprint":"0536f5af5721de10b74ef8a3f354542b3db68bd4483041c4b168bec7c84e305e","timeout":90000},"begun":true,"busy_steps":1}', 'step/go	{"status":"active","started_at":1798775335940,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
item/6c69d57cc1c8d0ac0c17d13557ea72bb	{"token":"6c69d57cc1c8d0ac0c17d13557ea72bb","step":"go","status":"active","started_at":1798775335940,"invocation":{"sent":true},"turn":"under_way","attempt":{},"signal":{"key":"hurried"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x74f8c746dd8cf99cc152fc378576a0d9', '\x74f8c746dd8cf99cc152fc378576a0d9', 7, 1798775336824, 1798775336827, NULL, 1, 8, 3, 'completed', 'starter', '{"id":"starter","plan":"58a45546a13e679beda43b46d0378ad78323474817e339d14245b2c3b604b75d","seed":"375ef13c870653ec3bca5e92c82c3627","created_at":1798775336824,"updated_at":1798775336827,"start":{"fingerprint":"4c12e461e0e0434cc26285dd5a63a6af1eee152b1cca63f17f9e9e616882c921"},"begun":true,"goals_done":1,"goals_met":true,"ended_steps":1,"end":{"at":1798775336827,"deactivated_at":1798775336827}}', 'init	{"customer":1}
init/"customer"	[7]
step/month	{"status":"completed","started_at":1798775336827,"work":{"next":1,"items":1,"standing":1,"output_bytes":2},"end":{"at":1798775336827,"order":1}}
inputs/month	{"customer":7}
item/f93d44180855b6baecee2788a33e9de1	{"token":"f93d44180855b6baecee2788a33e9de1","step":"month","status":"succeeded","started_at":1798775336827,"completed_at":1798775336827,"outputs":{},"invocation":{"sent":true}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x97cfd2ce47c6d352ff6bf764ec290bcd', '\x03e9f3df3bfe2b2e89aae02300a1c97a', 6, 1798775336045, NULL, NULL, 3, 7, 3, 'active', 'looping:refine:2082c9c7dea669b5ee8b5b35f4363a2a', '{"id":"looping:refine:2082c9c7dea669b5ee8b5b35f4363a2a","plan":"51c3be570ce5bed8dfcd18955941b83e9d127a016be715724013163b150922ea","seed":"69a6fc043cc670b87513091f15190994","created_at":1798775336045,"updated_at":1798775336683,"parent":{"flow_id":"looping","step_id":"refine","token":"2082c9c7dea669b5ee8b5b35f4363a2a","pass_number":1,"reported":"quiet"},"begun":true,"goals_done":1,"goals_met":true,"ended_steps":1,"end":{"at":1798775336683}}', 'init	{"draft":1}
init/"draft"	[1]
step/revise	{"status":"completed","started_at":1798775336095,"work":{"next":1,"items":1,"standing":1,"output_bytes":14},"end":{"at":1798775336095,"order":1}}
inputs/revise	{"draft":1}
item/44a81370757cc0512b6bc3cfa3ac7d47	{"token":"44a81370757cc0512b6bc3cfa3ac7d47","step":"revise","status":"succeeded","started_at":1798775336095,"completed_at":1798775336095,"outputs":{"revised":10},"invocation":{"sent":true}}
outputs/revise	{"revised":10}
supply/"revised"	{"steps":["revise"],"ended":1}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x03e9f3df3bfe2b2e89aae02300a1c97a', '\x03e9f3df3bfe2b2e89aae02300a1c97a', 5, 1798775336044, NULL, NULL, 2, 4, 3, 'active', 'looping', '{"id":"looping","plan":"a436f055f3829627833338926e10a1c23a9a76e2ed70cf483f0be6e636cb08ef","seed":"fb1bac0d5b6147e10a919cf7aeadd72c","created_at":1798775336044,"updated_at":1798775336718,"start":{"fingerprint":"777a0f63188501719ee7ff13e888cee4188c289da20a1b31bc262df916be388b"},"begun":true,"busy_steps":1,"children":{"live":1}}', 'init	{"draft":1}
init/"draft"	[1]
step/refine	{"status":"active","started_at":1798775336045,"work":{"next":2,"items":2,"unsettled":1,"standing":1},"busy":true}
inputs/refine	{"draft":1}
item/2082c9c7dea669b5ee8b5b35f4363a2a	{"token":"2082c9c7dea669b5ee8b5b35f4363a2a","step":"refine","status":"succeeded","started_at":1798775336045,"completed_at":1798775336718,"outputs":{"revised":10},"went_on":true,"invocation":{"sent":true},"child":"quiet"}
item/e7f978bbc55e64137a7994d2f0c49ce4	{"token":"e7f978bbc55e64137a7994d2f0c49ce4","step":"refine","place":1,"elements":{"draft":10},"invocation":{},"due":{"at":1798775426718}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x4b5818956ea31ad076508dd791c5a0a1', '\x4b5818956ea31ad076508dd791c5a0a1', 8, 1798775336827, NULL, NULL, 2, 3, 3, 'active', 'bill-7', '{"id":"bill-7","plan":"1611aaa1baac139d74da2f2525703bad2801a2e49275291c61216cf79c26bd8b","seed":"0c456abd4c6685a4254fac4024c8517f","created_at":1798775336827,"updated_at":1798775336876,"start":{"fingerprint":"798c6a0bbce0a9703c9a635bc353aa83624257bd4b85df2d737552ae85c1af13","started_by":"starter"},"begun":true,"busy_steps":1}', 'init	{"customer":1}
init/"customer"	[7]
step/bill	{"status":"active","started_at":1798775336876,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
inputs/bill	{"customer":7}
item/d85b4300f5efd16b0a2d530439789333	{"token":"d85b4300f5efd16b0a2d530439789333","step":"bill","status":"active","started_at":1798775336876,"invocation":{"sent":true},"turn":"under_way","due":{"at":1798778936876},"attempt":{"claim":"6b7a71ccad7b2bba"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\xc88eaa2c777744986efe94228fc04077', '\xc88eaa2c777744986efe94228fc04077', 9, 1798775336912, 1798775336999, NULL, 4, 15, 3, 'failed', 'in-doubt', '{"id":"in-doubt","plan":"15d4247802eea7eac04837bfd4ed039916946084d2bac021edeabf8842129058","seed":"48a84aabbe0a840d2bdf6d4ff3b39cbd","created_at":1798775336912,"updated_at":1798775336999,"start":{"fingerprint":"dc0580c7721d26a662e5bc39b825066069a9b44793c2ca05f1db5109401d827b"},"begun":true,"ended_steps":2,"end":{"at":1798775336999,"failure":{"code":"gave_up","text":"HTTP 502: it went wrong","steps":["ship"],"status":502},"deactivated_at":1798775336999}}', 'step/charge	{"status":"completed","started_at":1798775336913,"work":{"next":1,"items":1,"standing":1,"output_bytes":12},"end":{"at":1798775336966,"order":1},"undo":{"kept":"step ship was built on it, and can''t be taken back","is_given_up":true},"upholds":"ship"}
item/8d9a13787401361350153b4146d35096	{"token":"8d9a13787401361350153b4146d35096","step":"charge","status":"succeeded","started_at":1798775336945,"completed_at":1798775336966,"outputs":{"amount":5},"invocation":{"sent":true},"attention":"kept"}
outputs/charge	{"amount":5}
supply/"amount"	{"steps":["charge"],"ended":1}
step/ship	{"status":"failed","started_at":1798775336966,"work":{"next":1,"items":1},"failure":{"code":"gave_up","text":"HTTP 502: it went wrong","status":502},"end":{"at":1798775336999,"order":2,"cause":"ship"}}
inputs/ship	{"amount":5}
item/c8854f87246737cfc42c9880d34d7554	{"token":"c8854f87246737cfc42c9880d34d7554","step":"ship","status":"failed","started_at":1798775336966,"completed_at":1798775336999,"invocation":{"sent":true,"failure":{"code":"gave_up","text":"HTTP 502: it went wrong","status":502},"doubt":"open","unanswered":true},"attention":"in_doubt"}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\xfe3048faf1c61323c21255637794f276', '\xfe3048faf1c61323c21255637794f276', 12, 1798775337352, 1798775337458, NULL, 4, 16, 3, 'failed', 'trying', '{"id":"trying","plan":"f2d5d117aa0b0b15e219cca91952126f5db6eaad92b7290cee25a66fd7bffc89","seed":"6ebd18ab30285dc48261e97aec6fbfa0","created_at":1798775337352,"updated_at":1798775337458,"start":{"fingerprint":"def43cd73479344a43ac6d8655b9e6af3a00ca45a0459bb0fb3796abcf1a7a02"},"begun":true,"ended_steps":2,"end":{"at":1798775337424,"failure":{"code":"script","text":"script: line 1, column 3: arithmetic error: division by zero","steps":["refuse"]},"deactivated_at":1798775337458}}', 'step/hold	{"status":"completed","started_at":1798775337353,"work":{"next":1,"items":1,"output_bytes":13},"end":{"at":1798775337424,"order":1},"undo":{"next":1,"whole":true}}
item/91ab11fec56c4075e174f747368dda45	{"token":"91ab11fec56c4075e174f747368dda45","step":"hold","status":"compensate_pending","started_at":1798775337376,"completed_at":1798775337424,"outputs":{"seat":"9A"},"invocation":{"sent":true},"compensation":{"sent":true,"retries":1,"failing_since":1798775337458,"failure":{"code":"gave_up","text":"HTTP 503: it went wrong","status":503},"first_sent_at":1798775337424,"trying_until":1798861737424},"due":{"at":1798775429754},"attention":"not_undone"}
outputs/hold	{"seat":"9A"}
supply/"seat"	{"steps":["hold"],"ended":1}
step/refuse	{"status":"failed","started_at":1798775337424,"work":{"next":1,"items":1},"failure":{"code":"script","text":"script: line 1, column 3: arithmetic error: division by zero"},"end":{"at":1798775337424,"order":2,"cause":"refuse"}}
inputs/refuse	{"seat":"9A"}
item/95efc023a5aafd0f7c5567b2d0c6386b	{"token":"95efc023a5aafd0f7c5567b2d0c6386b","step":"refuse","status":"failed","started_at":1798775337424,"completed_at":1798775337424,"invocation":{"sent":true,"failure":{"code":"script","text":"script: line 1, column 3: arithmetic error: division by zero"}}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\xf9825c5bc6be381163808d3073e00d52', '\xf9825c5bc6be381163808d3073e00d52', 10, 1798775337105, 1798775337109, NULL, 1, 10, 3, 'completed', 'unfolded', '{"id":"unfolded","plan":"5cd05342dd794a950ee8860fadc1e90c29df0f6ce7d7a84c5e3b07839a65f8ea","seed":"a2347953c4d982086ce25138ebf755f5","created_at":1798775337105,"updated_at":1798775337109,"start":{"fingerprint":"02256e63d4a6eee6078c00981c54ec8cd3490bd460dc619fd28ddf299b6dc2e7"},"begun":true,"goals_done":1,"goals_met":true,"ended_steps":1,"end":{"at":1798775337109,"deactivated_at":1798775337109}}', 'step/count	{"status":"completed","started_at":1798775337109,"work":{"next":1,"items":1,"standing":1,"output_bytes":13},"end":{"at":1798775337109,"order":1}}
item/adbd5e35758619aaa36dd6370ca6308d	{"token":"adbd5e35758619aaa36dd6370ca6308d","step":"count","status":"succeeded","started_at":1798775337109,"completed_at":1798775337109,"outputs":{"counted":4},"invocation":{"sent":true}}
outputs/count	{"counted":4}
supply/"counted"	{"steps":["count"],"ended":1}
unfolded	{"failed":{"ae80151732ebbe14a5da19a7310fd2d7":{"feed_id":"tally","step_id":"count","places":[0],"error":"line 1, column 16: arithmetic error: division by zero"}}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', '\x8bde98e78a3ac8d48a14e4018d56334f', 11, 1798775337197, 1798775337222, NULL, 4, 8, 3, 'failed', 'unpaid', '{"id":"unpaid","plan":"fa7a646d4aa61e7a89696aa003415ce7e042316681c555717b701092e740681e","seed":"9a585b4b3b8766c6cc1d2a21241e4c04","created_at":1798775337197,"updated_at":1798775337324,"start":{"fingerprint":"28aeba2cbd223eff28d2adfa339d055bf4468f8b3666e07afbc4d1c551fbed23"},"begun":true,"ended_steps":1,"end":{"at":1798775337222,"failure":{"code":"expired","text":"no signal payment within 1 ms","steps":["payment"]},"deactivated_at":1798775337222}}', 'step/payment	{"status":"failed","started_at":1798775337197,"work":{"next":1,"items":1},"failure":{"code":"expired","text":"no signal payment within 1 ms"},"end":{"at":1798775337222,"order":1,"cause":"payment"}}
item/1d8b1dcd8913ad83cffe6f703873ae6c	{"token":"1d8b1dcd8913ad83cffe6f703873ae6c","step":"payment","status":"failed","started_at":1798775337197,"completed_at":1798775337222,"invocation":{"sent":true,"failure":{"code":"expired","text":"no signal payment within 1 ms"}},"late_signals":{"late":true}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x789ae93e956f332b21f64b2d86587e3d', '\x789ae93e956f332b21f64b2d86587e3d', 14, 1798775337978, NULL, NULL, 4, 11, 3, 'active', 'waived', '{"id":"waived","plan":"6ad44d59418fb7a23221d9ef8c5ac1183e6e4b759ce77cfde9c70c572b7ef0ff","seed":"5c3615fd692fe1e960060c8490602282","created_at":1798775337978,"updated_at":1798775338106,"start":{"fingerprint":"2044c83d534c94853c048dfb314c652fb5d1e46d5520551e1fc4dd3b5a0ae1ea"},"begun":true,"undo_waived":true,"ended_steps":2,"busy_steps":1,"end":{"at":1798775338106,"failure":{"code":"cancelled","text":"cancelled: done by phone"},"cancelled":true}}', 'step/charge	{"status":"completed","started_at":1798775337980,"work":{"next":1,"items":1,"standing":1,"output_bytes":12},"end":{"at":1798775338037,"order":1},"undo":{"kept":"the flow was cancelled without an undo","is_given_up":true},"blocking":true,"blockers":1,"lists_doubt":true}
item/8afef6a6fbe95c6783a7fec203fc51a1	{"token":"8afef6a6fbe95c6783a7fec203fc51a1","step":"charge","status":"succeeded","started_at":1798775338017,"completed_at":1798775338037,"outputs":{"amount":5},"invocation":{"sent":true},"stands":true}
outputs/charge	{"amount":5}
supply/"amount"	{"steps":["charge"],"ended":1}
step/pack	{"status":"active","started_at":1798775338037,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true,"blocking":true,"lists_doubt":true}
inputs/pack	{"amount":5}
item/1a9257aec6d2c16d7f32eae586af050b	{"token":"1a9257aec6d2c16d7f32eae586af050b","step":"pack","status":"active","started_at":1798775338037,"invocation":{"sent":true},"turn":"under_way","due":{"at":1798778938037},"attempt":{"claim":"6b7a71ccad7b2bc5"}}
step/label	{"status":"skipped","end":{"at":1798775338106,"order":2,"skip":"the flow failed"},"lists_doubt":true}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x40d50a7035c09a06f316692d886f08fc', '\x40d50a7035c09a06f316692d886f08fc', 13, 1798775337674, NULL, NULL, 3, 4, 3, 'active', 'replanned', '{"id":"replanned","plan":"f81e418fdd46b062cb2e824824546cb597ef32837ce2a7b8536cd24e4d543823","seed":"b2b74470f8a21d3112259546fdcff9e7","created_at":1798775337674,"updated_at":1798775337916,"start":{"fingerprint":"7de9cf9b297341562ab5dc0a7839cea89bc61695b50c462ab96b1abb0a2a92b9"},"begun":true,"busy_steps":1}', 'step/go	{"status":"active","started_at":1798775337677,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
item/e310b2b46dd4c59483f83d10c5314a1d	{"token":"e310b2b46dd4c59483f83d10c5314a1d","step":"go","status":"active","started_at":1798775337677,"invocation":{"sent":true},"turn":"under_way","attempt":{},"signal":{"key":"replanned"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x8dd954d1bfff2d3df0a9413db00849c9', '\x8dd954d1bfff2d3df0a9413db00849c9', 15, 1798775338149, 1798775338826, NULL, 4, 7, 3, 'failed', 'swept-1', '{"id":"swept-1","plan":"573d4b6aa4fdf6be741cad195bddb5914578e9e4b185c5bdba65480d09ffa773","seed":"96a7943a62c3c2d6eda2c57e77610a85","created_at":1798775338149,"updated_at":1798775338826,"start":{"fingerprint":"cf2dcc32ebb844173fa7adbd305828e06bc44ed51218a671ef0298a5456a18ba"},"begun":true,"ended_steps":1,"end":{"at":1798775338826,"failure":{"code":"cancelled","text":"cancelled: sold out"},"cancelled":true,"deactivated_at":1798775338826}}', 'step/go	{"status":"failed","started_at":1798775338149,"work":{"next":1,"items":1},"failure":{"code":"stopped","text":"stopped waiting because the flow failed"},"end":{"at":1798775338826,"order":1,"cause":"go"}}
item/c194a17b62256515eb1ceb8be5cb61ce	{"token":"c194a17b62256515eb1ceb8be5cb61ce","step":"go","status":"failed","started_at":1798775338149,"completed_at":1798775338826,"invocation":{"sent":true,"failure":{"code":"stopped","text":"stopped waiting because the flow failed"}}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x1b1c67b9069c1a1600243ecd1c283411', '\x1b1c67b9069c1a1600243ecd1c283411', 16, 1798775338249, NULL, NULL, 2, 3, 3, 'active', 'swept-2', '{"id":"swept-2","plan":"573d4b6aa4fdf6be741cad195bddb5914578e9e4b185c5bdba65480d09ffa773","seed":"daee3092f8f6d89d901f71706bca8637","created_at":1798775338249,"updated_at":1798775338250,"start":{"fingerprint":"cf2dcc32ebb844173fa7adbd305828e06bc44ed51218a671ef0298a5456a18ba"},"begun":true,"busy_steps":1}', 'step/go	{"status":"active","started_at":1798775338250,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
item/08ee05a76c4f298e25dec7cd0c89ddc8	{"token":"08ee05a76c4f298e25dec7cd0c89ddc8","step":"go","status":"active","started_at":1798775338250,"invocation":{"sent":true},"turn":"under_way","attempt":{},"signal":{"key":"swept-2"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x45e9addf020b3a382af3c392b18bbd80', '\x45e9addf020b3a382af3c392b18bbd80', 17, 1798775339006, NULL, NULL, 1, 2, 3, 'active', 'queued', '{"id":"queued","plan":"1c82ffcdeb95e2310339737ae462d2d6d3beff68785d746e1a00f688a51649b9","seed":"d70f3bfaf63d389c9cd5d740f1d7bf54","created_at":1798775339006,"updated_at":1798775339009,"start":{"fingerprint":"0ce432b13e5fe9b2f5f045da6ef9c547fd2cf377dffa188815f53b7a6033524d"},"begun":true,"busy_steps":1}', 'init	{"text":1}
init/"text"	["an invoice"]
step/print	{"status":"active","started_at":1798775339009,"work":{"admitted":1,"next":1,"items":1,"unsettled":1},"busy":true}
inputs/print	{"text":"an invoice"}
item/e20d3c418c932f278090aadc74baee96	{"token":"e20d3c418c932f278090aadc74baee96","step":"print","invocation":{},"turn":"admitted","due":{"at":1798775339009,"hold":"runner/print"}}', NULL, 1);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:print', 1, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:print', 2, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('tag:ecc398c60c9b55e6b230a6080d35e498', 2, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:refund', 3, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:go', 4, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:refine', 5, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:bill', 8, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:month', 7, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:ship', 9, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('failed:ship', 9, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('code:gave_up', 9, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:count', 10, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:payment', 11, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('failed:payment', 11, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('code:expired', 11, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:refuse', 12, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('failed:refuse', 12, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('code:script', 12, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:notify', 13, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:label', 14, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('code:cancelled', 14, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:go', 15, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:go', 16, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('code:cancelled', 15, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('batch:sweep', 15, 0);
INSERT INTO public.all_label (name, "position", namespace) VALUES ('goal:print', 17, 1);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts compensate failed 0.025', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts compensate failed ms', 11, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke accepted 0.05', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke failed 0.025', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke failed ms', 15, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke succeeded 0.025', 2, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('events comp_failed', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke succeeded ms', 29, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows completed 1.0', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows failed 0.025', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows failed 0.1', 2, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows failed ms', 184, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('events feed_fold_failed', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('events flow_started', 16, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows cancelled 0.25', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows completed 0.005', 2, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows completed ms', 645, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke accepted ms', 34, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows cancelled ms', 805, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('triggers failed', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke accepted 0.005', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke succeeded 0.005', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows cancelled 1.0', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('events flow_started', 1, 1);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('1c82ffcdeb95e2310339737ae462d2d6d3beff68785d746e1a00f688a51649b9', 3, '{"goals":[["print"]],"steps":{"print":{"id":"print","name":"print","type":"runner","attributes":[{"name":"pages","role":"output"},{"name":"text","role":"required"}],"runner":{"invoke":{"heartbeat":3600000}}}},"attributes":{"pages":{"providers":["print"],"consumers":[]},"text":{"providers":[],"consumers":["print"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('3fea04f005042d87f7e4385a6dc71812aff1d9e2ee157ffc7ea03d9a3702b145', 3, '{"goals":[["refund"]],"steps":{"approval":{"id":"approval","name":"approval","type":"wait","attributes":[{"name":"approved","role":"output"}],"wait":{"signal":"approval","remind":{"after":[90000],"goals":[["nudge"]]},"assignee":"finance"},"require":{"language":"argyll","text":"approved"}},"refund":{"id":"refund","name":"refund","type":"service","attributes":[{"name":"card","role":"required","sensitive":true}],"http":{"invoke":{"endpoint":"http://shop.invalid/refund"}},"work":{"max_retries":0},"after":["approval"]}},"attributes":{"approved":{"providers":["approval"],"consumers":[]},"card":{"providers":[],"consumers":["refund"]}},"detached":{"approval":{"goals":[["nudge"]],"steps":{"nudge":{"id":"nudge","name":"nudge","type":"service","http":{"invoke":{"endpoint":"http://shop.invalid/nudge"}},"work":{"max_retries":0}}},"attributes":{},"excluded":{"missing":{},"satisfied":{},"blocked":{}},"sensitive":{"names":["card"]}}},"excluded":{"missing":{},"satisfied":{},"blocked":{}},"sensitive":{"names":["card"]}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('9948660b381b1e35442ed791e61e05b4e5fbcc087d7f2b0782c8e3347f8da42a', 3, '{"goals":[["nudge"]],"steps":{"nudge":{"id":"nudge","name":"nudge","type":"service","http":{"invoke":{"endpoint":"http://shop.invalid/nudge"}},"work":{"max_retries":0}}},"attributes":{},"excluded":{"missing":{},"satisfied":{},"blocked":{}},"sensitive":{"names":["card"]}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('573d4b6aa4fdf6be741cad195bddb5914578e9e4b185c5bdba65480d09ffa773', 3, '{"goals":[["go"]],"steps":{"go":{"id":"go","name":"go","type":"wait","wait":{"signal":"go"}}},"attributes":{},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('51c3be570ce5bed8dfcd18955941b83e9d127a016be715724013163b150922ea', 3, '{"goals":[["revise"]],"steps":{"revise":{"id":"revise","name":"revise","type":"script","attributes":[{"name":"draft","role":"required"},{"name":"revised","role":"output"}],"script":{"language":"argyll","text":"{revised: draft * 10}"}}},"attributes":{"draft":{"providers":[],"consumers":["revise"]},"revised":{"providers":["revise"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('a436f055f3829627833338926e10a1c23a9a76e2ed70cf483f0be6e636cb08ef', 3, '{"goals":[["refine"]],"steps":{"refine":{"id":"refine","name":"refine","type":"flow","attributes":[{"name":"draft","role":"required"},{"name":"revised","role":"output"}],"flow":{"goals":[["revise"]],"repeat":{"until":{"language":"argyll","text":"pass == 2"},"max":3,"carry":[["draft","revised"]],"delays":[90000]}}}},"attributes":{"draft":{"providers":[],"consumers":["refine"]},"revised":{"providers":["refine"],"consumers":[]}},"children":{"refine":{"goals":[["revise"]],"steps":{"revise":{"id":"revise","name":"revise","type":"script","attributes":[{"name":"draft","role":"required"},{"name":"revised","role":"output"}],"script":{"language":"argyll","text":"{revised: draft * 10}"}}},"attributes":{"draft":{"providers":[],"consumers":["revise"]},"revised":{"providers":["revise"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('1611aaa1baac139d74da2f2525703bad2801a2e49275291c61216cf79c26bd8b', 3, '{"goals":[["bill"]],"steps":{"bill":{"id":"bill","name":"bill","type":"service","attributes":[{"name":"customer","role":"required"},{"name":"invoice","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/bill","mode":"async","timeout":3600000}},"work":{"max_retries":0}}},"attributes":{"customer":{"providers":[],"consumers":["bill"]},"invoice":{"providers":["bill"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('58a45546a13e679beda43b46d0378ad78323474817e339d14245b2c3b604b75d', 3, '{"goals":[["month"]],"steps":{"month":{"id":"month","name":"month","type":"flow","attributes":[{"name":"customer","role":"required"}],"flow":{"goals":[["bill"]],"detach":{"id":"bill-{customer}"}}}},"attributes":{"customer":{"providers":[],"consumers":["month"]}},"detached":{"month":{"goals":[["bill"]],"steps":{"bill":{"id":"bill","name":"bill","type":"service","attributes":[{"name":"customer","role":"required"},{"name":"invoice","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/bill","mode":"async","timeout":3600000}},"work":{"max_retries":0}}},"attributes":{"customer":{"providers":[],"consumers":["bill"]},"invoice":{"providers":["bill"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('15d4247802eea7eac04837bfd4ed039916946084d2bac021edeabf8842129058', 3, '{"goals":[["ship"]],"steps":{"charge":{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}},"ship":{"id":"ship","name":"ship","type":"service","attributes":[{"name":"amount","role":"required"}],"handling":"final","http":{"invoke":{"endpoint":"http://shop.invalid/ship"}},"work":{"max_retries":0}}},"attributes":{"amount":{"providers":["charge"],"consumers":["ship"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('5cd05342dd794a950ee8860fadc1e90c29df0f6ce7d7a84c5e3b07839a65f8ea', 3, '{"goals":[["count"]],"steps":{"count":{"id":"count","name":"count","type":"script","attributes":[{"name":"counted","role":"output"}],"script":{"language":"argyll","text":"{counted: 4}"}}},"attributes":{"counted":{"providers":["count"],"consumers":[]}},"feeds":{"tally":{"feed":{"id":"tally","name":"tally","seed":"0","attributes":["counted"],"fold":{"language":"argyll","text":"feed + counted / 0"}},"sources":["count"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('fa7a646d4aa61e7a89696aa003415ce7e042316681c555717b701092e740681e', 3, '{"goals":[["payment"]],"steps":{"payment":{"id":"payment","name":"payment","type":"wait","wait":{"duration":1,"signal":"payment"}}},"attributes":{},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('f2d5d117aa0b0b15e219cca91952126f5db6eaad92b7290cee25a66fd7bffc89', 3, '{"goals":[["refuse"]],"steps":{"hold":{"id":"hold","name":"hold","type":"service","attributes":[{"name":"seat","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/hold"},"compensate":{"endpoint":"http://shop.invalid/undo/hold"}},"work":{"init_backoff":90000,"max_backoff":90000}},"refuse":{"id":"refuse","name":"refuse","type":"script","attributes":[{"name":"seat","role":"required"}],"script":{"language":"argyll","text":"1 / 0"}}},"attributes":{"seat":{"providers":["hold"],"consumers":["refuse"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('f0dddf87603c1a8532fbc86f7f26c98fbec47a906b341da6a2e62bd1129df357', 3, '{"goals":[["notify"]],"steps":{"go":{"id":"go","name":"go","type":"wait","wait":{"signal":"go"}},"notify":{"id":"notify","name":"notify","type":"service","http":{"invoke":{"endpoint":"http://shop.invalid/mistyped"}},"work":{"max_retries":0},"after":["go"]}},"attributes":{},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('f81e418fdd46b062cb2e824824546cb597ef32837ce2a7b8536cd24e4d543823', 3, '{"goals":[["notify"]],"steps":{"go":{"id":"go","name":"go","type":"wait","wait":{"signal":"go"}},"notify":{"id":"notify","name":"notify","type":"service","http":{"invoke":{"endpoint":"http://shop.invalid/mended"}},"work":{"max_retries":0},"after":["go"]}},"attributes":{},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('6ad44d59418fb7a23221d9ef8c5ac1183e6e4b759ce77cfde9c70c572b7ef0ff', 3, '{"goals":[["label"]],"steps":{"charge":{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}},"label":{"id":"label","name":"label","type":"script","attributes":[{"name":"box","role":"required"}],"script":{"language":"argyll","text":"1"}},"pack":{"id":"pack","name":"pack","type":"service","attributes":[{"name":"amount","role":"required"},{"name":"box","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/pack","mode":"async","timeout":3600000}},"work":{"max_retries":0}}},"attributes":{"amount":{"providers":["charge"],"consumers":["pack"]},"box":{"providers":["pack"],"consumers":["label"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 0);
INSERT INTO public.all_plan (hash, format, body, namespace) VALUES ('1c82ffcdeb95e2310339737ae462d2d6d3beff68785d746e1a00f688a51649b9', 3, '{"goals":[["print"]],"steps":{"print":{"id":"print","name":"print","type":"runner","attributes":[{"name":"pages","role":"output"},{"name":"text","role":"required"}],"runner":{"invoke":{"heartbeat":3600000}}}},"attributes":{"pages":{"providers":["print"],"consumers":[]},"text":{"providers":[],"consumers":["print"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}', 1);
INSERT INTO public.all_plan_tally (plan, created_at, flows, namespace) VALUES ('', 1798775213738, 0, 0);
INSERT INTO public.all_plan_tally (plan, created_at, flows, namespace) VALUES ('', 1798775219971, 0, 1);
INSERT INTO public.all_runner (id, steps, holding, last_seen, live_until, namespace) VALUES ('printer', '{print}', 1, 1798775335547, 1798778935547, 0);
INSERT INTO public.all_schedule_tick (id, revision, last_tick, next_tick, error, last_flow, last_skipped, missed, missed_since, missed_until, namespace) VALUES ('yearly', 4, 1798775340197, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.all_signal (id, "position", name, key_digest, key, fingerprint, accepted_at, expires_at, status, endings, flow_id, step_id, types, content, token, meant_for, namespace) OVERRIDING SYSTEM VALUE VALUES ('late', 1, 'payment', 'a5b3b7c80b9776bf82e7537a59827d81', '"unpaid"', '!e89cbb63:HUHF8Kc3rYVN9A34RKGY3qWKJr7WBq6iWfi6FaoUpIZpnPp+EVcvQphwP2cft4+abn9W0bNqAoI/xAwIwxb8RaTVOl52zrZWMRtE7yIw+dzrCSJtyptQRD6J6LA=', 1798775337303, 1798778937303, 'kept', 0, NULL, NULL, '{}', '!e89cbb63:lEWKM7KS4uI2NqweEShd32bMz9AOWNuh8WshbxeGL4yO69HRttuQNZalIbA7KFRzyJ0PK3hu', NULL, '["unpaid","1d8b1dcd8913ad83cffe6f703873ae6c"]', 0);
INSERT INTO public.all_token (name, hash, role, groups, created_at, expires_at, last_used, namespace) VALUES ('ann', '\xfd1828285259a20c13c62645494a3e07e70458bfdde0e46a266c9502fa9965be', 'approver', '{finance}', 1798775339043, NULL, NULL, 0);
INSERT INTO public.all_trigger_error (trigger, error, namespace) VALUES ('orders', '"the script''s result was refused: goal ''greet'' is not a registered step"', 0);
INSERT INTO public.all_trigger_failure (trigger, id, "position", at, flow_id, error, body, lasts, namespace) OVERRIDING SYSTEM VALUE VALUES ('orders', '064f30e5d63ac3dce1c1fe2ed9a64cd1b4f894c5be770c39df2a8fa65a8d6da6', 1, 1798775339086, NULL, '"the script''s result was refused: goal ''greet'' is not a registered step"', '!e89cbb63:LKSyrkgGZfxjz68r7HZTIEq5VIa675v0UvTlgyneahGtcbWUNBeF5W4cxNiRMUiScGdsLMEKxStyouYmcituq5UMy/ACLkqMmPhjoRbqiGRfUaBWk9eqnOrPIUnQ4JZ8KW5+JGBYce2apQaLHaM+Aeg5hMpBJsXdWjeAOK8oX7yeqQL2MW0dvFif9P+rhk/3RsaK93LfsBOd/pftxLZdSTRwnmNOIn+77Ey8unpGRz9V3chko5kLvXcHwQTXBk8uRY/xatICezCJts14bd7kyp59mFXjpzHfWvYyNFirwJMRfwY24BKTrlWBNxMgPa4E1pupjQ0UhnOaDtXB5CQb+85A7FmjL1n18VwZSeg6J7wjn4rA3iwFfkeGEvDPhkflMd/vYnHY+8JocikIaWtF3rKeCDUwrGCVXr/bAj3rAI+9fya31hLTv8lB4letCmfxWtQJZdhwEDzkiQ+Coo25NyJyADkR3JHphqs7UXK6KYzYQ3dkcDob7SVB3v3k0EQdeEkM7u2wiJ/4cgGS5VcuGovtDhtJV2kmu2/Ymrg6+O8wHcEz0gc2fkxhZ+jkVNZ3wTK6l+VArvcq+kyFq2AZ+W8=', false, 0);
INSERT INTO public.all_wait (flow, token, "position", name, key_digest, since, body, namespace, assignee) OVERRIDING SYSTEM VALUE VALUES ('\x72a45279d00cef23890fed5bf5ef9abc', 'c6412807a4625d608e657562fef4dcc9', 1, 'approval', '4a7d74bf0d55471bce74c47239e7edae', 1798775335729, '["gated","approval","c6412807a4625d608e657562fef4dcc9",["approval","gated"],1798775335729,null,{},0,[],"finance"]', 0, '2d823dda923c8a420cca20ffd5856d47');
INSERT INTO public.all_wait (flow, token, "position", name, key_digest, since, body, namespace, assignee) OVERRIDING SYSTEM VALUE VALUES ('\xc71b18a6f321b3ec4c81d7a087302703', '6c69d57cc1c8d0ac0c17d13557ea72bb', 2, 'go', '3227f1b6e6226d7575a34461bcfb53f4', 1798775335940, '["hurried","go","6c69d57cc1c8d0ac0c17d13557ea72bb",["go","hurried"],1798775335940,null,{},0,[],null]', 0, NULL);
INSERT INTO public.all_wait (flow, token, "position", name, key_digest, since, body, namespace, assignee) OVERRIDING SYSTEM VALUE VALUES ('\x40d50a7035c09a06f316692d886f08fc', 'e310b2b46dd4c59483f83d10c5314a1d', 4, 'go', '5fe93e7e325832bc0c18a347bb479a80', 1798775337677, '["replanned","go","e310b2b46dd4c59483f83d10c5314a1d",["go","replanned"],1798775337677,null,{},0,[],null]', 0, NULL);
INSERT INTO public.all_wait (flow, token, "position", name, key_digest, since, body, namespace, assignee) OVERRIDING SYSTEM VALUE VALUES ('\x1b1c67b9069c1a1600243ecd1c283411', '08ee05a76c4f298e25dec7cd0c89ddc8', 6, 'go', 'b5697e1441a06befae598861e9b1c650', 1798775338250, '["swept-2","go","08ee05a76c4f298e25dec7cd0c89ddc8",["go","swept-2"],1798775338250,null,{},0,[],null]', 0, NULL);
INSERT INTO public.listening (only_row, since, until) VALUES (true, 1798775334734, 1798775340820);
INSERT INTO public.migration (name) VALUES ('0001_initial.sql');
INSERT INTO public.migration (name) VALUES ('0002_recovery.sql');
INSERT INTO public.migration (name) VALUES ('0004_due_step.sql');
INSERT INTO public.migration (name) VALUES ('0005_signals.sql');
INSERT INTO public.migration (name) VALUES ('0006_triggers.sql');
INSERT INTO public.migration (name) VALUES ('0007_connections.sql');
INSERT INTO public.migration (name) VALUES ('0008_keyed_feeds.sql');
INSERT INTO public.migration (name) VALUES ('0009_exclusive.sql');
INSERT INTO public.migration (name) VALUES ('0010_priority.sql');
INSERT INTO public.migration (name) VALUES ('0011_privacy.sql');
INSERT INTO public.migration (name) VALUES ('0012_format_3.sql');
INSERT INTO public.migration (name) VALUES ('0013_released.sql');
INSERT INTO public.migration (name) VALUES ('0014_retention.sql');
INSERT INTO public.migration (name) VALUES ('0015_nothing_dropped.sql');
INSERT INTO public.migration (name) VALUES ('0016_room_for_updates.sql');
INSERT INTO public.migration (name) VALUES ('0017_runners.sql');
INSERT INTO public.migration (name) VALUES ('0018_outbox.sql');
INSERT INTO public.migration (name) VALUES ('0021_tenants_and_ticks.sql');
INSERT INTO public.migration (name) VALUES ('0022_namespaces.sql');
INSERT INTO public.migration (name) VALUES ('0023_tokens.sql');
INSERT INTO public.migration (name) VALUES ('0024_audit.sql');
INSERT INTO public.migration (name) VALUES ('0025_plan_tally.sql');
INSERT INTO public.migration (name) VALUES ('0026_batches.sql');
INSERT INTO public.migration (name) VALUES ('0028_overview.sql');
INSERT INTO public.namespace (id, number, name, secrets) OVERRIDING SYSTEM VALUE VALUES ('billing', 1, '"Billing"', '{}');
INSERT INTO public.namespace_revision (revision) VALUES (1);
SELECT pg_catalog.setval('public.all_audit_position_seq', 30, true);
SELECT pg_catalog.setval('public.all_batch_position_seq', 1, true);
SELECT pg_catalog.setval('public.flow_position_seq', 17, true);
SELECT pg_catalog.setval('public.namespace_number_seq', 1, true);
SELECT pg_catalog.setval('public.signal_position_seq', 1, true);
SELECT pg_catalog.setval('public.trigger_failure_position_seq', 1, true);
SELECT pg_catalog.setval('public.wait_position_seq', 6, true);
ALTER TABLE ONLY public.all_attention
    ADD CONSTRAINT all_attention_pkey PRIMARY KEY (flow, token, namespace);
ALTER TABLE ONLY public.all_audit
    ADD CONSTRAINT all_audit_pkey PRIMARY KEY (id, namespace);
ALTER TABLE ONLY public.all_batch_flow
    ADD CONSTRAINT all_batch_flow_pkey PRIMARY KEY (batch, place, namespace);
ALTER TABLE ONLY public.all_batch
    ADD CONSTRAINT all_batch_pkey PRIMARY KEY (id, namespace);
ALTER TABLE ONLY public.all_catalog
    ADD CONSTRAINT all_catalog_pkey PRIMARY KEY (namespace);
ALTER TABLE ONLY public.all_connection
    ADD CONSTRAINT all_connection_pkey PRIMARY KEY (id, namespace);
ALTER TABLE ONLY public.all_definition
    ADD CONSTRAINT all_definition_pkey PRIMARY KEY (kind, id, namespace);
ALTER TABLE ONLY public.all_due
    ADD CONSTRAINT all_due_pkey PRIMARY KEY (flow, name, namespace);
ALTER TABLE ONLY public.all_event
    ADD CONSTRAINT all_event_pkey PRIMARY KEY (aggregate, namespace, next_sequence);
ALTER TABLE ONLY public.all_exclusive
    ADD CONSTRAINT all_exclusive_pkey PRIMARY KEY (key_digest, "position", namespace);
ALTER TABLE ONLY public.all_failed_wait
    ADD CONSTRAINT all_failed_wait_pkey PRIMARY KEY (flow, token, namespace);
ALTER TABLE ONLY public.all_failure
    ADD CONSTRAINT all_failure_pkey PRIMARY KEY (namespace, "position") INCLUDE (at, status);
ALTER TABLE ONLY public.all_feed_value
    ADD CONSTRAINT all_feed_value_pkey PRIMARY KEY (id, version, namespace);
ALTER TABLE ONLY public.all_firing
    ADD CONSTRAINT all_firing_pkey PRIMARY KEY (flow, sequence, trigger, namespace);
ALTER TABLE ONLY public.all_flow_state
    ADD CONSTRAINT all_flow_state_pkey PRIMARY KEY (key, namespace);
ALTER TABLE ONLY public.all_heartbeat
    ADD CONSTRAINT all_heartbeat_pkey PRIMARY KEY (digest, namespace);
ALTER TABLE ONLY public.all_keyed_value
    ADD CONSTRAINT all_keyed_value_pkey PRIMARY KEY (id, version, key, namespace);
ALTER TABLE ONLY public.all_label
    ADD CONSTRAINT all_label_pkey PRIMARY KEY (name, namespace, "position");
ALTER TABLE ONLY public.all_memo
    ADD CONSTRAINT all_memo_pkey PRIMARY KEY (key, namespace);
ALTER TABLE ONLY public.all_metric
    ADD CONSTRAINT all_metric_pkey PRIMARY KEY (namespace, series);
ALTER TABLE ONLY public.all_outbox_reader
    ADD CONSTRAINT all_outbox_reader_pkey PRIMARY KEY (trigger, namespace);
ALTER TABLE ONLY public.all_pause
    ADD CONSTRAINT all_pause_pkey PRIMARY KEY (namespace, step);
ALTER TABLE ONLY public.all_plan
    ADD CONSTRAINT all_plan_pkey PRIMARY KEY (hash, namespace);
ALTER TABLE ONLY public.all_record
    ADD CONSTRAINT all_record_pkey PRIMARY KEY (flow, name, namespace);
ALTER TABLE ONLY public.all_runner
    ADD CONSTRAINT all_runner_pkey PRIMARY KEY (id, namespace);
ALTER TABLE ONLY public.all_schedule_tick
    ADD CONSTRAINT all_schedule_tick_pkey PRIMARY KEY (id, namespace);
ALTER TABLE ONLY public.all_signal
    ADD CONSTRAINT all_signal_pkey PRIMARY KEY (id, namespace);
ALTER TABLE ONLY public.all_slot
    ADD CONSTRAINT all_slot_pkey PRIMARY KEY (step, number, namespace);
ALTER TABLE ONLY public.all_step_health
    ADD CONSTRAINT all_step_health_pkey PRIMARY KEY (node, step, namespace);
ALTER TABLE ONLY public.all_token
    ADD CONSTRAINT all_token_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.all_token
    ADD CONSTRAINT all_token_pkey PRIMARY KEY (namespace, name);
ALTER TABLE ONLY public.all_trigger_error
    ADD CONSTRAINT all_trigger_error_pkey PRIMARY KEY (trigger, namespace);
ALTER TABLE ONLY public.all_trigger_failure
    ADD CONSTRAINT all_trigger_failure_pkey PRIMARY KEY (trigger, id, namespace);
ALTER TABLE ONLY public.all_trigger_filter
    ADD CONSTRAINT all_trigger_filter_pkey PRIMARY KEY (cause, trigger, namespace);
ALTER TABLE ONLY public.all_trigger_refused
    ADD CONSTRAINT all_trigger_refused_pkey PRIMARY KEY (trigger, namespace);
ALTER TABLE ONLY public.all_wait
    ADD CONSTRAINT all_wait_pkey PRIMARY KEY (flow, token, namespace);
ALTER TABLE ONLY public.listening
    ADD CONSTRAINT listening_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.migration
    ADD CONSTRAINT migration_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.namespace
    ADD CONSTRAINT namespace_number_key UNIQUE (number);
ALTER TABLE ONLY public.namespace
    ADD CONSTRAINT namespace_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.namespace_revision
    ADD CONSTRAINT namespace_revision_pkey PRIMARY KEY (revision);
ALTER TABLE ONLY public.node
    ADD CONSTRAINT node_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.all_trigger_failure
    ADD CONSTRAINT trigger_failure_position_key UNIQUE ("position");
ALTER TABLE ONLY public.all_wait
    ADD CONSTRAINT wait_position_key UNIQUE ("position");
CREATE INDEX attention_by_root ON public.all_attention USING btree (root) INCLUDE (namespace);
CREATE INDEX attention_in_order ON public.all_attention USING btree ("position") INCLUDE (namespace);
CREATE INDEX audit_by_action ON public.all_audit USING btree (namespace, action, "position");
CREATE INDEX audit_by_actor ON public.all_audit USING btree (namespace, "left"(actor, 300), "position");
CREATE INDEX audit_by_target ON public.all_audit USING btree (namespace, "left"(target, 300), "position");
CREATE INDEX audit_in_order ON public.all_audit USING btree (namespace, "position");
CREATE INDEX batch_expiry ON public.all_batch USING btree (namespace, ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX batch_flow_by_flow ON public.all_batch_flow USING btree (flow);
CREATE INDEX batch_flow_refused ON public.all_batch_flow USING btree (batch, place) WHERE (status = 'refused'::text);
CREATE INDEX batch_in_order ON public.all_batch USING btree (namespace, "position");
CREATE INDEX batch_under_way ON public.all_batch USING btree (namespace) WHERE (ended_at IS NULL);
CREATE INDEX definition_by_revision ON public.all_definition USING btree (namespace, revision);
CREATE INDEX due_by_connection ON public.all_due USING btree (namespace, connection) WHERE (connection IS NOT NULL);
CREATE INDEX due_by_lease ON public.all_due USING btree (lease) INCLUDE (silent_at, should_stop, namespace) WHERE (lease IS NOT NULL);
CREATE INDEX due_by_tenant ON public.all_due USING btree (namespace, hold, rank, COALESCE(tenant, (0)::bigint), turn) WHERE (turn IS NOT NULL);
CREATE INDEX due_held ON public.all_due USING btree (namespace, hold, rank, turn, at) WHERE (hold IS NOT NULL);
CREATE INDEX due_retrying ON public.all_due USING btree (namespace) WHERE (retrying IS NOT NULL);
CREATE INDEX due_to_sweep ON public.all_due USING btree (namespace, pooled, sweep_at) WHERE (sweep_at IS NOT NULL);
CREATE INDEX exclusive_by_flow ON public.all_exclusive USING btree (flow);
CREATE UNIQUE INDEX exclusive_has_one_holder ON public.all_exclusive USING btree (key_digest, namespace) WHERE held;
CREATE INDEX failed_wait_by_key ON public.all_failed_wait USING btree (key_digest, name, since, at);
CREATE INDEX failed_wait_expiry ON public.all_failed_wait USING btree (at);
CREATE INDEX failure_by_time ON public.all_failure USING btree (namespace, at);
CREATE INDEX firing_due ON public.all_firing USING btree (namespace, trigger, due_at);
CREATE INDEX flow_by_id ON public.all_flow_state USING btree (namespace, id) WHERE (key = root);
CREATE INDEX flow_by_start ON public.all_flow_state USING btree (namespace, created_at, status) INCLUDE ("position") WHERE (key = root);
CREATE INDEX flow_by_status ON public.all_flow_state USING btree (namespace, status, "position") WHERE (key = root);
CREATE INDEX flow_expiry ON public.all_flow_state USING btree (namespace, COALESCE(put_off_to, deactivated_at)) WHERE ((put_off_to IS NOT NULL) OR ((key = root) AND (deactivated_at IS NOT NULL)));
CREATE INDEX flow_family ON public.all_flow_state USING btree (root) WHERE (key <> root);
CREATE INDEX flow_in_order ON public.all_flow_state USING btree (namespace, "position", created_at, id) WHERE (key = root);
CREATE INDEX keyed_value_expiry ON public.all_keyed_value USING btree (oldest_event_at) WHERE (oldest_event_at IS NOT NULL);
CREATE INDEX keyed_value_failed ON public.all_keyed_value USING btree (id, version, failed_at) WHERE (failed_at IS NOT NULL);
CREATE INDEX label_by_flow ON public.all_label USING btree ("position");
CREATE INDEX memo_expiry ON public.all_memo USING btree (expires_at);
CREATE INDEX plan_tally_by_age ON public.all_plan_tally USING btree (namespace, created_at);
CREATE INDEX schedule_due ON public.all_schedule_tick USING btree (next_tick);
CREATE INDEX signal_by_user ON public.all_signal USING hash (flow_id);
CREATE INDEX signal_expiry ON public.all_signal USING btree (((status = 'kept'::text)), expires_at);
CREATE INDEX signal_kept ON public.all_signal USING btree (name, key_digest, "position") WHERE (status = 'kept'::text);
CREATE INDEX trigger_failure_by_flow ON public.all_trigger_failure USING btree (flow_id) WHERE (flow_id IS NOT NULL);
CREATE INDEX trigger_failure_expiry ON public.all_trigger_failure USING btree (at) WHERE (NOT lasts);
CREATE INDEX trigger_failure_order ON public.all_trigger_failure USING btree (trigger, "position");
CREATE INDEX wait_by_assignee ON public.all_wait USING btree (assignee, "position") WHERE (assignee IS NOT NULL);
CREATE INDEX wait_by_key ON public.all_wait USING btree (key_digest, "position");
CREATE INDEX wait_by_name ON public.all_wait USING btree (name, "position");
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_attention FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_catalog FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_connection FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_definition FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_due FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_event FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_exclusive FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_feed_value FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_firing FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_flow_state FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_keyed_value FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_label FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_memo FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_metric FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_pause FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_plan FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_record FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_schedule_tick FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_signal FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_slot FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_step_health FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_trigger_error FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_trigger_filter FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.all_wait FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
CREATE TRIGGER only_this_format BEFORE INSERT OR DELETE OR UPDATE ON public.node FOR EACH STATEMENT WHEN ((current_setting('argyll.format'::text, true) IS DISTINCT FROM '3'::text)) EXECUTE FUNCTION public.refuse_other_formats('3');
ALTER TABLE ONLY public.all_step_health
    ADD CONSTRAINT step_health_node_fkey FOREIGN KEY (node) REFERENCES public.node(id) ON DELETE CASCADE;
