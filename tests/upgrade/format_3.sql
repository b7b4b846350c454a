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
INSERT INTO public.all_attention (flow, token, root, kind, "position", namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', '5e5fc2a52abcb701d2557ef22fe33cf2', '\xc88eaa2c777744986efe94228fc04077', 'in_doubt', 9, 0);
INSERT INTO public.all_attention (flow, token, root, kind, "position", namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', '0ef4da52bcbcf63b5984c22114be960f', '\xc88eaa2c777744986efe94228fc04077', 'kept', 9, 0);
INSERT INTO public.all_attention (flow, token, root, kind, "position", namespace) VALUES ('\xf9825c5bc6be381163808d3073e00d52', '40381e27a6f1842d95f3e0333f39a70c', '\xf9825c5bc6be381163808d3073e00d52', 'not_folded', 10, 0);
INSERT INTO public.all_attention (flow, token, root, kind, "position", namespace) VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', '582019dc869c31cddf9ebb26983bf1ae', '\x8bde98e78a3ac8d48a14e4018d56334f', 'late_signal', 11, 0);
INSERT INTO public.all_attention (flow, token, root, kind, "position", namespace) VALUES ('\xfe3048faf1c61323c21255637794f276', 'ba4d87fc8718d4a1e46ae087931961e2', '\xfe3048faf1c61323c21255637794f276', 'not_undone', 12, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('36383c6d-78e2-4e95-b616-58a56d4b8ebe', 1798761719216, '"ops"', NULL, 'create', '"step/print"', NULL, 1, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('1c719c0d-ea52-4aa6-8d71-3df7c8d55293', 1798761719216, '"ops"', NULL, 'create', '"step/approval"', NULL, 2, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('d3969622-8490-47cc-9d75-c1a599312c93', 1798761719216, '"ops"', NULL, 'create', '"step/nudge"', NULL, 3, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('9a1b0392-fa66-4e5d-a9e5-c0066265b384', 1798761719216, '"ops"', NULL, 'create', '"step/refund"', NULL, 4, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('17ccca9e-ac9f-4513-b8f2-72e3283420e6', 1798761719216, '"ops"', NULL, 'create', '"step/revise"', NULL, 5, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('5d35f0b8-fe7d-4d72-9ad2-71bb180f8ce3', 1798761719216, '"ops"', NULL, 'create', '"step/refine"', NULL, 6, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('04405e76-9dae-47dd-8315-087f15cc9a84', 1798761719216, '"ops"', NULL, 'create', '"step/bill"', NULL, 7, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('cd16d89e-d4b3-4448-b970-0def2f80ef4c', 1798761719216, '"ops"', NULL, 'create', '"step/month"', NULL, 8, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('a08fb8e7-f6b3-47a4-870d-602be483334c', 1798761719216, '"ops"', NULL, 'create', '"step/charge"', NULL, 9, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('f4d4b2e4-2f58-45ee-b68e-d3fcff4ed3d7', 1798761719216, '"ops"', NULL, 'create', '"step/ship"', NULL, 10, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('e20a549f-1a48-457d-a539-51db21831995', 1798761719216, '"ops"', NULL, 'create', '"step/pack"', NULL, 11, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('91ce7ec7-9536-44e6-bab6-f6bffeb2fd42', 1798761719216, '"ops"', NULL, 'create', '"step/label"', NULL, 12, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('031133ee-d5aa-40f1-aff8-93b4d39c7976', 1798761719216, '"ops"', NULL, 'create', '"step/hold"', NULL, 13, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('77510288-9ab9-4991-8535-91b69b5b3f40', 1798761719216, '"ops"', NULL, 'create', '"step/refuse"', NULL, 14, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('18ab57d9-18b6-47c6-855d-d2f5624d8705', 1798761719216, '"ops"', NULL, 'create', '"step/payment"', NULL, 15, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('b6391e1d-e88f-4315-9787-e6d0fba9e19e', 1798761719216, '"ops"', NULL, 'create', '"step/count"', NULL, 16, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('b15d0e21-7550-47a3-a8eb-9b5c4b1a9999', 1798761719216, '"ops"', NULL, 'create', '"step/go"', NULL, 17, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('b2d7267a-88f7-4f45-8d67-e99197e4db58', 1798761719216, '"ops"', NULL, 'create', '"step/notify"', NULL, 18, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('5c09326d-a788-40b4-8c4a-856674c5c99d', 1798761719216, '"ops"', NULL, 'create', '"feed/tally"', NULL, 19, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('1a8e92cd-538e-43e1-a453-073584dc6bbb', 1798761719216, '"ops"', NULL, 'create', '"trigger/orders"', NULL, 20, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('c068a089-8efe-4713-aa46-3e139552f3cb', 1798761722518, '"ops"', NULL, 'update', '"step/notify"', NULL, 21, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('2b4a1800-6542-4e38-a2d3-dac5b5111350', 1798761722847, '"ops"', NULL, 'update', '"step/notify"', NULL, 22, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('5da4204f-f560-413c-8e23-ef9bac3bc689', 1798761722944, '"ops"', NULL, 'replan', '"flow/replanned"', NULL, 23, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('ec3f9fb7-76bb-4eea-8057-330d07f90d16', 1798761723170, '"ops"', NULL, 'cancel', '"flow/waived"', '"without an undo: done by phone"', 24, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('310b4e8b-9ddf-4980-906a-3fa02d5c4bdc', 1798761723488, '"ops"', NULL, 'batch', '"batch/sweep"', '"cancel"', 25, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('cfa7f6ee-b69a-4540-a7f7-01e88009f065', 1798761724320, '"ops"', NULL, 'cancel', '"flow/swept-1"', '"sold out"', 26, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('73abb9ad-fe47-4940-94a8-26d514e7329f', 1798761724560, '"ops"', NULL, 'create', '"namespace/billing"', NULL, 27, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('d07c01b2-17f0-4524-ad92-e7e1d9789915', 1798761724621, '"ops"', NULL, 'create', '"step/print"', NULL, 28, 1);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('33233b81-f18a-4265-a85e-3dc89960c1af', 1798761724723, '"ops"', NULL, 'create', '"token/ann"', '"approver"', 29, 0);
INSERT INTO public.all_audit (id, at, actor, on_behalf_of, action, target, note, "position", namespace) OVERRIDING SYSTEM VALUE VALUES ('837236f9-129c-48ab-9bcb-87ea5f40148a', 1798761725993, '"ops"', NULL, 'create', '"schedule/yearly"', NULL, 30, 0);
INSERT INTO public.all_batch (id, "position", version, due_at, ended_at, body, filter, options, namespace) OVERRIDING SYSTEM VALUE VALUES ('sweep', 1, 2, 1798761824282, NULL, '{"id":"sweep","action":"cancel","options":{},"rate":0.01,"by":{"actor":"ops"},"seed":"871427b443ac006d1b2c2086cc42aac5","created_at":1798761723474,"matched":2,"version":2,"done":1,"due_at":1798761824282}', '{"id_prefix":"swept"}', '!e89cbb63:RtAgdufQRaI+gYMOZm7nNEEn45N0b+JtINLori07NiPgP09bnaWLQlXTKZIdVUCW5w==', 0);
INSERT INTO public.all_batch_flow (batch, place, flow, flow_id, created_at, status, error, answer, retry_id, retry, other_entries, namespace) VALUES (1, 1, '\x1b1c67b9069c1a1600243ecd1c283411', 'swept-2', 1798761723289, 'pending', NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.all_batch_flow (batch, place, flow, flow_id, created_at, status, error, answer, retry_id, retry, other_entries, namespace) VALUES (1, 0, '\x8dd954d1bfff2d3df0a9413db00849c9', 'swept-1', 1798761723225, 'done', 'null', 'null', NULL, NULL, '{}', 0);
INSERT INTO public.all_catalog (revision, updated_at, namespace, is_polled) VALUES (1, 1798761724621, 1, false);
INSERT INTO public.all_catalog (revision, updated_at, namespace, is_polled) VALUES (4, 1798761725993, 0, false);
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
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\xe6879557c848b0a60d859602d45cd70c', 'work/33fa9550b48542ff00a30ecfb35d76ae', 1798765319536, 1798765318036, 0, false, NULL, NULL, NULL, 'print', NULL, 3, NULL, NULL, 87092702866925744, 1798765320536, false, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x45e9addf020b3a382af3c392b18bbd80', 'work/0e2f2de568e87108d4d3c2707e3803a3', 1798761719679, NULL, 0, true, 'runner/print', NULL, NULL, 'print', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, 189989062799312, 1, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x45e9addf020b3a382af3c392b18bbd80', 'deadline', 1798761809678, 1798761808178, 0, false, NULL, NULL, NULL, NULL, NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, 189989062799312, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x72a45279d00cef23890fed5bf5ef9abc', 'work/dc423a1d593588d2d6f95ede792dad04', 1798761809855, 1798761808355, 0, false, NULL, NULL, NULL, 'approval', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x72a45279d00cef23890fed5bf5ef9abc', 'deadline', 1798765319844, 1798765318344, 0, false, NULL, NULL, NULL, NULL, NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\xc71b18a6f321b3ec4c81d7a087302703', 'deadline', 1798761810026, 1798761808526, 0, false, NULL, NULL, NULL, NULL, NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x03e9f3df3bfe2b2e89aae02300a1c97a', 'work/7e6dc109b82f2896a4f065957929bb50', 1798761810915, 1798761809415, 0, true, NULL, NULL, NULL, 'refine', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x4b5818956ea31ad076508dd791c5a0a1', 'work/3d09c8cbd8f5e7d9b53182949e005eee', 1798765321244, 1798765319744, 0, false, NULL, NULL, NULL, 'bill', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\xfe3048faf1c61323c21255637794f276', 'work/ba4d87fc8718d4a1e46ae087931961e2', 1798761813515, 1798761812015, 0, true, NULL, NULL, NULL, 'hold', NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, '{"undo": true, "error": "\"HTTP 503: it went wrong\"", "since": 1798761722412, "status": 503}');
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x789ae93e956f332b21f64b2d86587e3d', 'work/6f6f5705401d772d95ee0c46a816d3c4', 1798765323118, 1798765321618, 0, false, NULL, NULL, NULL, 'pack', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.all_due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank, awaits, released_until, lease, silent_at, should_stop, not_to, tenant, turn, namespace, retrying) VALUES ('\x45e9addf020b3a382af3c392b18bbd80', 'work/48e4bfa09c63edba7b257e2b05e4cc89', 1798761724696, NULL, 0, true, 'runner/print', NULL, NULL, 'print', NULL, 3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1, NULL);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 20, 1798761719216, 3, '[["step_registered",{"step":{"id":"print","name":"print","type":"runner","tags":[],"attributes":{"pages":{"role":"output","type":"any"},"text":{"role":"required","type":"any"}},"handling":"standard","runner":{"invoke":{"heartbeat":3600000}}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"approval","name":"approval","type":"wait","tags":[],"attributes":{"approved":{"role":"output","type":"any"}},"require":{"language":"argyll","script":"approved"},"handling":"standard","wait":{"signal":"approval","remind":{"after":[90000],"goals":{"steps":["nudge"]}},"assignee":"finance"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"nudge","name":"nudge","type":"service","tags":[],"attributes":{},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/nudge","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"refund","name":"refund","type":"service","tags":[],"attributes":{"card":{"role":"required","type":"any","sensitive":true}},"after":["approval"],"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/refund","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"revise","name":"revise","type":"script","tags":[],"attributes":{"draft":{"role":"required","type":"any"},"revised":{"role":"output","type":"any"}},"handling":"standard","script":{"language":"argyll","script":"{revised: draft * 10}"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"refine","name":"refine","type":"flow","tags":[],"attributes":{"draft":{"role":"required","type":"any"},"revised":{"role":"output","type":"any"}},"handling":"standard","flow":{"goals":{"steps":["revise"]},"repeat":{"until":{"language":"argyll","script":"pass == 2"},"max":3,"carry":{"draft":"revised"},"delays":[90000]}}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"bill","name":"bill","type":"service","tags":[],"attributes":{"customer":{"role":"required","type":"any"},"invoice":{"role":"output","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/bill","method":"POST","mode":"async","timeout":3600000}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"month","name":"month","type":"flow","tags":[],"attributes":{"customer":{"role":"required","type":"any"}},"handling":"standard","flow":{"goals":{"steps":["bill"]},"detach":{"id":"bill-{customer}"}}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"charge","name":"charge","type":"service","tags":[],"attributes":{"amount":{"role":"output","type":"any","compensated":true}},"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge","method":"POST","mode":"sync"},"compensate":{"endpoint":"http://shop.invalid/undo/charge","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"ship","name":"ship","type":"service","tags":[],"attributes":{"amount":{"role":"required","type":"any"}},"handling":"final","http":{"invoke":{"endpoint":"http://shop.invalid/ship","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"pack","name":"pack","type":"service","tags":[],"attributes":{"amount":{"role":"required","type":"any"},"box":{"role":"output","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/pack","method":"POST","mode":"async","timeout":3600000}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"label","name":"label","type":"script","tags":[],"attributes":{"box":{"role":"required","type":"any"}},"handling":"standard","script":{"language":"argyll","script":"1"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"hold","name":"hold","type":"service","tags":[],"attributes":{"seat":{"role":"output","type":"any","compensated":true}},"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/hold","method":"POST","mode":"sync"},"compensate":{"endpoint":"http://shop.invalid/undo/hold","method":"POST","mode":"sync"}},"work_config":{"init_backoff":90000,"max_backoff":90000}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"refuse","name":"refuse","type":"script","tags":[],"attributes":{"seat":{"role":"required","type":"any"}},"handling":"standard","script":{"language":"argyll","script":"1 / 0"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"payment","name":"payment","type":"wait","tags":[],"attributes":{},"handling":"standard","wait":{"for":1,"signal":"payment"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"count","name":"count","type":"script","tags":[],"attributes":{"counted":{"role":"output","type":"any"}},"handling":"standard","script":{"language":"argyll","script":"{counted: 4}"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"go","name":"go","type":"wait","tags":[],"attributes":{},"handling":"standard","wait":{"signal":"go"}},"owner":"shop","actor":"ops"}],["step_registered",{"step":{"id":"notify","name":"notify","type":"service","tags":[],"attributes":{},"after":["go"],"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/mended","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}],["feed_registered",{"feed":{"id":"tally","name":"tally","value":"0","attributes":["counted"],"fold":{"language":"argyll","script":"feed + counted / 0"}},"owner":"shop","actor":"ops"}],["trigger_registered",{"trigger":{"id":"orders","webhook":{"scheme":"token","secret":"${ARGYLL_SECRET_HOOK}"},"script":{"language":"argyll","script":"{start: {id: \"ordered\", goals: [\"greet\"], inputs: body}}"}},"owner":"shop","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xe6879557c848b0a60d859602d45cd70c', 2, 1798761719403, 3, '[["flow_started",{"init":{"text":["a ticket"]},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"print","inputs":{"text":"a ticket"},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xe6879557c848b0a60d859602d45cd70c', 3, 1798761719536, 3, '[["work_started",{"step_id":"print","token":"33fa9550b48542ff00a30ecfb35d76ae"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xe6879557c848b0a60d859602d45cd70c', 4, 1798761719604, 3, '[["work_progress",{"step_id":"print","token":"33fa9550b48542ff00a30ecfb35d76ae","progress":{"page":1},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x45e9addf020b3a382af3c392b18bbd80', 2, 1798761719679, 3, '[["flow_started",{"init":{"text":["a receipt"]},"feeds":{},"tags":["tenant:acme"],"actor":"ops"}],["step_started",{"step_id":"print","inputs":{"text":"a receipt"},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x72a45279d00cef23890fed5bf5ef9abc', 3, 1798761719855, 3, '[["flow_started",{"init":{"card":["[sensitive]"]},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"approval","inputs":{},"actor":"ops"}],["work_started",{"step_id":"approval","token":"dc423a1d593588d2d6f95ede792dad04","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xc71b18a6f321b3ec4c81d7a087302703', 3, 1798761720049, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"go","inputs":{},"actor":"ops"}],["work_started",{"step_id":"go","token":"a1000caa3bac0130dcb9900398369f07","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x03e9f3df3bfe2b2e89aae02300a1c97a', 3, 1798761720164, 3, '[["flow_started",{"init":{"draft":[1]},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"refine","inputs":{"draft":1},"actor":"ops"}],["work_started",{"step_id":"refine","token":"cfe34046ff83ee02d7bc038d7f48f93d","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x9cbb7069cefd2c3f93d700b36a622a66', 6, 1798761720254, 3, '[["flow_started",{"init":{"draft":[1]},"feeds":{},"tags":[]}],["step_started",{"step_id":"revise","inputs":{"draft":1}}],["work_started",{"step_id":"revise","token":"3a4bfe7f3b237ba075dc2d07d00756de"}],["work_succeeded",{"step_id":"revise","token":"3a4bfe7f3b237ba075dc2d07d00756de","outputs":{"revised":10}}],["attribute_set",{"step_id":"revise","key":"revised","value":10}],["step_completed",{"step_id":"revise","outputs":{"revised":10},"duration":0}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x9cbb7069cefd2c3f93d700b36a622a66', 7, 1798761720857, 3, '[["flow_completed",{"result":{"revised":10}}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x03e9f3df3bfe2b2e89aae02300a1c97a', 4, 1798761720915, 3, '[["work_succeeded",{"step_id":"refine","token":"cfe34046ff83ee02d7bc038d7f48f93d","outputs":{"revised":10}}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x74f8c746dd8cf99cc152fc378576a0d9', 8, 1798761721005, 3, '[["flow_started",{"init":{"customer":[7]},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"month","inputs":{"customer":7},"actor":"ops"}],["work_started",{"step_id":"month","token":"d3cc06da7e71494da9d7deb5c5973e69","actor":"ops"}],["flow_detached",{"step_id":"month","token":"d3cc06da7e71494da9d7deb5c5973e69","detached_flow_id":"bill-7","actor":"ops"}],["work_succeeded",{"step_id":"month","token":"d3cc06da7e71494da9d7deb5c5973e69","outputs":{},"actor":"ops"}],["step_completed",{"step_id":"month","outputs":{},"duration":0,"actor":"ops"}],["flow_completed",{"result":{},"actor":"ops"}],["flow_deactivated",{"status":"completed","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x4b5818956ea31ad076508dd791c5a0a1', 3, 1798761721244, 3, '[["flow_started",{"init":{"customer":[7]},"feeds":{},"tags":[]}],["step_started",{"step_id":"bill","inputs":{"customer":7}}],["work_started",{"step_id":"bill","token":"3d09c8cbd8f5e7d9b53182949e005eee"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', 2, 1798761721339, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"charge","inputs":{},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', 3, 1798761721419, 3, '[["work_started",{"step_id":"charge","token":"0ef4da52bcbcf63b5984c22114be960f"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', 8, 1798761721484, 3, '[["work_succeeded",{"step_id":"charge","token":"0ef4da52bcbcf63b5984c22114be960f","outputs":{"amount":5}}],["attribute_set",{"step_id":"charge","key":"amount","value":5}],["step_completed",{"step_id":"charge","outputs":{"amount":5},"duration":145}],["step_started",{"step_id":"ship","inputs":{"amount":5}}],["work_started",{"step_id":"ship","token":"5e5fc2a52abcb701d2557ef22fe33cf2"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xc88eaa2c777744986efe94228fc04077', 15, 1798761721545, 3, '[["work_not_completed",{"step_id":"ship","token":"5e5fc2a52abcb701d2557ef22fe33cf2","error":"HTTP 502: it went wrong"}],["work_failed",{"step_id":"ship","token":"5e5fc2a52abcb701d2557ef22fe33cf2","error":"HTTP 502: it went wrong","code":"gave_up"}],["attention_needed",{"step_id":"ship","token":"5e5fc2a52abcb701d2557ef22fe33cf2","kind":"in_doubt","error":"HTTP 502: it went wrong"}],["step_failed",{"step_id":"ship","unsatisfied":[],"error":"HTTP 502: it went wrong","code":"gave_up"}],["flow_failed",{"error":"step ship failed: HTTP 502: it went wrong","code":"gave_up"}],["attention_needed",{"step_id":"charge","token":"0ef4da52bcbcf63b5984c22114be960f","kind":"kept","error":"step ship was built on it, and can''t be taken back"}],["flow_deactivated",{"status":"failed"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xf9825c5bc6be381163808d3073e00d52', 10, 1798761721749, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"count","inputs":{},"actor":"ops"}],["work_started",{"step_id":"count","token":"d9cedab10931aefd4900bba8d3357c98","actor":"ops"}],["work_succeeded",{"step_id":"count","token":"d9cedab10931aefd4900bba8d3357c98","outputs":{"counted":4},"actor":"ops"}],["attribute_set",{"step_id":"count","key":"counted","value":4,"actor":"ops"}],["step_completed",{"step_id":"count","outputs":{"counted":4},"duration":0,"actor":"ops"}],["flow_completed",{"result":{"counted":4},"actor":"ops"}],["feed_fold_failed",{"feed_id":"tally","version":"4aab9507cf9f32195ae2c4343025e3ccfe6c641f63a5a0c166466260b310cae6","flow_id":"unfolded","step_id":"count","outputs":{"counted":4},"error":"line 1, column 16: arithmetic error: division by zero","actor":"ops"}],["attention_needed",{"step_id":"count","token":"40381e27a6f1842d95f3e0333f39a70c","kind":"not_folded","error":"feed tally: line 1, column 16: arithmetic error: division by zero"}],["flow_deactivated",{"status":"completed","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x789ae93e956f332b21f64b2d86587e3d', 3, 1798761723079, 3, '[["work_started",{"step_id":"charge","token":"c7ce6d12b6a5decf33fed2b18aad6195"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xaf95fd077678f953afd02cae743d2a7c', 1, 1798761721749, 3, '[["feed_fold_failed",{"feed_id":"tally","version":"4aab9507cf9f32195ae2c4343025e3ccfe6c641f63a5a0c166466260b310cae6","flow_id":"unfolded","step_id":"count","outputs":{"counted":4},"error":"line 1, column 16: arithmetic error: division by zero","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', 3, 1798761721889, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"payment","inputs":{},"actor":"ops"}],["work_started",{"step_id":"payment","token":"582019dc869c31cddf9ebb26983bf1ae","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', 8, 1798761722160, 3, '[["attention_needed",{"step_id":"payment","token":"582019dc869c31cddf9ebb26983bf1ae","kind":"late_signal","error":"signal late came too late for this wait"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xfe3048faf1c61323c21255637794f276', 2, 1798761722235, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"hold","inputs":{},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', 7, 1798761721944, 3, '[["work_failed",{"step_id":"payment","token":"582019dc869c31cddf9ebb26983bf1ae","error":"no signal payment within 1 ms","code":"expired"}],["step_failed",{"step_id":"payment","unsatisfied":[],"error":"no signal payment within 1 ms","code":"expired"}],["flow_failed",{"error":"step payment failed: no signal payment within 1 ms","code":"expired"}],["flow_deactivated",{"status":"failed"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xfe3048faf1c61323c21255637794f276', 3, 1798761722306, 3, '[["work_started",{"step_id":"hold","token":"ba4d87fc8718d4a1e46ae087931961e2"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xfe3048faf1c61323c21255637794f276', 12, 1798761722359, 3, '[["work_succeeded",{"step_id":"hold","token":"ba4d87fc8718d4a1e46ae087931961e2","outputs":{"seat":"9A"}}],["attribute_set",{"step_id":"hold","key":"seat","value":"9A"}],["step_completed",{"step_id":"hold","outputs":{"seat":"9A"},"duration":124}],["step_started",{"step_id":"refuse","inputs":{"seat":"9A"}}],["work_started",{"step_id":"refuse","token":"2ed3273a9e61f119138150c6b65e5299"}],["work_failed",{"step_id":"refuse","token":"2ed3273a9e61f119138150c6b65e5299","error":"script: line 1, column 3: arithmetic error: division by zero","code":"script"}],["step_failed",{"step_id":"refuse","unsatisfied":[],"error":"script: line 1, column 3: arithmetic error: division by zero","code":"script"}],["flow_failed",{"error":"step refuse failed: script: line 1, column 3: arithmetic error: division by zero","code":"script"}],["comp_started",{"step_id":"hold","token":"ba4d87fc8718d4a1e46ae087931961e2"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xfe3048faf1c61323c21255637794f276', 16, 1798761722412, 3, '[["comp_failed",{"step_id":"hold","token":"ba4d87fc8718d4a1e46ae087931961e2","error":"HTTP 503: it went wrong","code":"gave_up"}],["attention_needed",{"step_id":"hold","token":"ba4d87fc8718d4a1e46ae087931961e2","kind":"not_undone","error":"HTTP 503: it went wrong"}],["comp_retry_scheduled",{"step_id":"hold","token":"ba4d87fc8718d4a1e46ae087931961e2","retry_count":1,"next_retry_at":"2027-01-01T00:03:33.515Z"}],["flow_deactivated",{"status":"failed"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 21, 1798761722518, 3, '[["step_updated",{"step":{"id":"notify","name":"notify","type":"service","tags":[],"attributes":{},"after":["go"],"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/mistyped","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x40d50a7035c09a06f316692d886f08fc', 3, 1798761722679, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"go","inputs":{},"actor":"ops"}],["work_started",{"step_id":"go","token":"1db2221773ee18b26117e5237fb5156c","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 22, 1798761722847, 3, '[["step_updated",{"step":{"id":"notify","name":"notify","type":"service","tags":[],"attributes":{},"after":["go"],"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/mended","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}},"owner":"shop","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x40d50a7035c09a06f316692d886f08fc', 4, 1798761722944, 3, '[["flow_replanned",{"changed":["notify"],"added":[],"removed":[],"kept":[],"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x789ae93e956f332b21f64b2d86587e3d', 2, 1798761723036, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"charge","inputs":{},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x789ae93e956f332b21f64b2d86587e3d', 11, 1798761723170, 3, '[["undo_waived",{"actor":"ops"}],["flow_failed",{"error":"cancelled: done by phone","code":"cancelled","actor":"ops"}],["step_skipped",{"step_id":"label","reason":"the flow failed","unsatisfied":[],"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x8dd954d1bfff2d3df0a9413db00849c9', 3, 1798761723225, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"go","inputs":{},"actor":"ops"}],["work_started",{"step_id":"go","token":"0f04070723da3b938eaf65d3e83cd4ab","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x1b1c67b9069c1a1600243ecd1c283411', 3, 1798761723289, 3, '[["flow_started",{"init":{},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"go","inputs":{},"actor":"ops"}],["work_started",{"step_id":"go","token":"649d9e2e2527263f9aaf3fd32447304a","actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 1, 1798761724621, 3, '[["step_registered",{"step":{"id":"print","name":"print","type":"runner","tags":[],"attributes":{"pages":{"role":"output","type":"any"},"text":{"role":"required","type":"any"}},"handling":"standard","runner":{"invoke":{"heartbeat":3600000}}},"actor":"ops"}]]', 1);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x45e9addf020b3a382af3c392b18bbd80', 2, 1798761724696, 3, '[["flow_started",{"init":{"text":["an invoice"]},"feeds":{},"tags":[],"actor":"ops"}],["step_started",{"step_id":"print","inputs":{"text":"an invoice"},"actor":"ops"}]]', 1);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 23, 1798761725993, 3, '[["schedule_registered",{"schedule":{"id":"yearly","cron":"@yearly","timezone":"UTC","flow":{"goals":{"steps":["nudge"]}},"paused":true},"actor":"ops"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x789ae93e956f332b21f64b2d86587e3d', 8, 1798761723118, 3, '[["work_succeeded",{"step_id":"charge","token":"c7ce6d12b6a5decf33fed2b18aad6195","outputs":{"amount":5}}],["attribute_set",{"step_id":"charge","key":"amount","value":5}],["step_completed",{"step_id":"charge","outputs":{"amount":5},"duration":82}],["step_started",{"step_id":"pack","inputs":{"amount":5}}],["work_started",{"step_id":"pack","token":"6f6f5705401d772d95ee0c46a816d3c4"}]]', 0);
INSERT INTO public.all_event (aggregate, next_sequence, at, format, body, namespace) VALUES ('\x8dd954d1bfff2d3df0a9413db00849c9', 7, 1798761724320, 3, '[["flow_failed",{"error":"cancelled: sold out","code":"cancelled","actor":"ops"}],["work_failed",{"step_id":"go","token":"0f04070723da3b938eaf65d3e83cd4ab","error":"stopped waiting because the flow failed","code":"stopped","actor":"ops"}],["step_failed",{"step_id":"go","unsatisfied":[],"error":"stopped waiting because the flow failed","code":"stopped","actor":"ops"}],["flow_deactivated",{"status":"failed","actor":"ops"}]]', 0);
INSERT INTO public.all_failed_wait (flow, token, flow_id, name, key_digest, since, at, namespace) VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', '582019dc869c31cddf9ebb26983bf1ae', 'unpaid', 'payment', 'a5b3b7c80b9776bf82e7537a59827d81', 1798761721889, 1798761721944, 0);
INSERT INTO public.all_failed_wait (flow, token, flow_id, name, key_digest, since, at, namespace) VALUES ('\x8dd954d1bfff2d3df0a9413db00849c9', '0f04070723da3b938eaf65d3e83cd4ab', 'swept-1', 'go', '16a219fb48c557f12df4c09f73950b6d', 1798761723225, 1798761724320, 0);
INSERT INTO public.all_failure ("position", at, step, code, status, namespace) VALUES (9, 1798761721545, 'ship', 'gave_up', 502, 0);
INSERT INTO public.all_failure ("position", at, step, code, status, namespace) VALUES (11, 1798761721944, 'payment', 'expired', 0, 0);
INSERT INTO public.all_failure ("position", at, step, code, status, namespace) VALUES (12, 1798761722359, 'refuse', 'script', 0, 0);
INSERT INTO public.all_failure ("position", at, step, code, status, namespace) VALUES (14, 1798761723170, NULL, 'cancelled', 0, 0);
INSERT INTO public.all_failure ("position", at, step, code, status, namespace) VALUES (15, 1798761724320, NULL, 'cancelled', 0, 0);
INSERT INTO public.all_feed_value (id, version, next_sequence, updated_at, value, keyed, namespace, failed_at) VALUES ('tally', '4aab9507cf9f32195ae2c4343025e3ccfe6c641f63a5a0c166466260b310cae6', 1, 1798761719216, '0', false, 0, 1798761721749);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\xe6879557c848b0a60d859602d45cd70c', '\xe6879557c848b0a60d859602d45cd70c', 1, 1798761719395, NULL, NULL, 3, 4, 3, 'active', 'leased', '{"id":"leased","plan":"1c82ffcdeb95e2310339737ae462d2d6d3beff68785d746e1a00f688a51649b9","seed":"0cda1ba38d5f2c18be9776e0d395e0d0","created_at":1798761719395,"updated_at":1798761719604,"start":{"fingerprint":"8e7ef83605b2d2961fdac483a9db5d70cc0cb92d7661538f1626abe1db47ab5b"},"begun":true,"busy_steps":1}', 'init	{"text":1}
init/"text"	["a ticket"]
step/print	{"status":"active","started_at":1798761719403,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
inputs/print	{"text":"a ticket"}
item/33fa9550b48542ff00a30ecfb35d76ae	{"token":"33fa9550b48542ff00a30ecfb35d76ae","step":"print","status":"active","started_at":1798761719536,"invocation":{"sent":true,"progress":{"page":1},"progress_told_at":1798761719604},"turn":"under_way","due":{"at":1798765319536},"attempt":{"claim":"0b533bafd4514e49","due_since":1798761719403,"runner":"printer","lease":{"number":87092702866925744,"silent_at":1798765320536}}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x45e9addf020b3a382af3c392b18bbd80', '\x45e9addf020b3a382af3c392b18bbd80', 2, 1798761719678, NULL, NULL, 1, 2, 3, 'active', 'queued', '{"id":"queued","plan":"1c82ffcdeb95e2310339737ae462d2d6d3beff68785d746e1a00f688a51649b9","seed":"8c5557625dcae6d88a4fac7cc8f30408","created_at":1798761719678,"updated_at":1798761719679,"start":{"fingerprint":"e797e492d0da8a5aacbbf7dada0cf467f128271cc88a7e83ffffe0698a4b7291","tags":["tenant:acme"],"warn_after":90000},"tenant":"acme","begun":true,"busy_steps":1}', 'init	{"text":1}
init/"text"	["a receipt"]
step/print	{"status":"active","started_at":1798761719679,"work":{"admitted":1,"next":1,"items":1,"unsettled":1},"busy":true}
inputs/print	{"text":"a receipt"}
item/0e2f2de568e87108d4d3c2707e3803a3	{"token":"0e2f2de568e87108d4d3c2707e3803a3","step":"print","invocation":{},"turn":"admitted","due":{"at":1798761719679,"hold":"runner/print"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x72a45279d00cef23890fed5bf5ef9abc', '\x72a45279d00cef23890fed5bf5ef9abc', 3, 1798761719844, NULL, NULL, 2, 3, 3, 'active', 'gated', '{"id":"gated","plan":"3fea04f005042d87f7e4385a6dc71812aff1d9e2ee157ffc7ea03d9a3702b145","seed":"cd6e3751ebc89e3364fab91cf418b5ab","created_at":1798761719844,"updated_at":1798761719855,"start":{"timeout":3600000},"key_ids":["e89cbb63"],"begun":true,"busy_steps":1}', 'init	{"card":1}
init/"card"	!e89cbb63:P1mh8F8QkfLUouoRB7iLNPOwyuzO4KKpVSwEz4Oq0V5S487fD7+sznONKDKqapnnFp3x ["[sensitive]"]
fingerprint	!e89cbb63:myQtTkV4Bye67RfGJQUCnoD7oMmBP8JyKievKRYqiNSMutyVkdrPKVEcUhyS0N6I3WDiwYGavxGMpEWcyEpLcrSBJZZiCoIvXCkFobugIo7EtIOGlmdM5qLaNL0tog== "[sensitive]"
step/refund	{"gathering":{"intakes":{"card":{"seen":1,"passed":[0],"met":true}}}}
step/approval	{"status":"active","started_at":1798761719855,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
item/dc423a1d593588d2d6f95ede792dad04	{"token":"dc423a1d593588d2d6f95ede792dad04","step":"approval","status":"active","started_at":1798761719855,"invocation":{"sent":true},"turn":"under_way","due":{"at":1798761809855},"attempt":{"reminding":{"until":null}},"signal":{"key":"gated"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\xc71b18a6f321b3ec4c81d7a087302703', '\xc71b18a6f321b3ec4c81d7a087302703', 4, 1798761720026, NULL, NULL, 2, 3, 3, 'active', 'hurried', '{"id":"hurried","plan":"573d4b6aa4fdf6be741cad195bddb5914578e9e4b185c5bdba65480d09ffa773","seed":"e7a3b4a70ca6f609c99c54108c73517b","created_at":1798761720026,"updated_at":1798761720049,"start":{"fingerprint":"0536f5af5721de10b74ef8a3f354542b3db68bd4483041c4b168bec7c84e305e","timeout":90000},"begun":true,"busy_steps":1}', 'step/go	{"status":"active","started_at":1798761720049,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
item/a1000caa3bac0130dcb9900398369f07	{"token":"a1000caa3bac0130dcb9900398369f07","step":"go","status":"active","started_at":1798761720049,"invocation":{"sent":true},"turn":"under_way","attempt":{},"signal":{"key":"hurried"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x03e9f3df3bfe2b2e89aae02300a1c97a', '\x03e9f3df3bfe2b2e89aae02300a1c97a', 5, 1798761720160, NULL, NULL, 2, 4, 3, 'active', 'looping', '{"id":"looping","plan":"a436f055f3829627833338926e10a1c23a9a76e2ed70cf483f0be6e636cb08ef","seed":"19f8ea8f5820ccabc1f1b187a07fda31","created_at":1798761720160,"updated_at":1798761720915,"start":{"fingerprint":"777a0f63188501719ee7ff13e888cee4188c289da20a1b31bc262df916be388b"},"begun":true,"busy_steps":1,"children":{"live":1}}', 'init	{"draft":1}
init/"draft"	[1]
step/refine	{"status":"active","started_at":1798761720164,"work":{"next":2,"items":2,"unsettled":1,"standing":1},"busy":true}
inputs/refine	{"draft":1}
item/cfe34046ff83ee02d7bc038d7f48f93d	{"token":"cfe34046ff83ee02d7bc038d7f48f93d","step":"refine","status":"succeeded","started_at":1798761720164,"completed_at":1798761720915,"outputs":{"revised":10},"went_on":true,"invocation":{"sent":true},"child":"quiet"}
item/7e6dc109b82f2896a4f065957929bb50	{"token":"7e6dc109b82f2896a4f065957929bb50","step":"refine","place":1,"elements":{"draft":10},"invocation":{},"due":{"at":1798761810915}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x9cbb7069cefd2c3f93d700b36a622a66', '\x03e9f3df3bfe2b2e89aae02300a1c97a', 6, 1798761720164, NULL, NULL, 3, 7, 3, 'active', 'looping:refine:cfe34046ff83ee02d7bc038d7f48f93d', '{"id":"looping:refine:cfe34046ff83ee02d7bc038d7f48f93d","plan":"51c3be570ce5bed8dfcd18955941b83e9d127a016be715724013163b150922ea","seed":"27601dad4032f8e6ad82dc43f69e31af","created_at":1798761720164,"updated_at":1798761720857,"parent":{"flow_id":"looping","step_id":"refine","token":"cfe34046ff83ee02d7bc038d7f48f93d","pass_number":1,"reported":"quiet"},"begun":true,"goals_done":1,"goals_met":true,"ended_steps":1,"end":{"at":1798761720857}}', 'init	{"draft":1}
init/"draft"	[1]
step/revise	{"status":"completed","started_at":1798761720254,"work":{"next":1,"items":1,"standing":1,"output_bytes":14},"end":{"at":1798761720254,"order":1}}
inputs/revise	{"draft":1}
item/3a4bfe7f3b237ba075dc2d07d00756de	{"token":"3a4bfe7f3b237ba075dc2d07d00756de","step":"revise","status":"succeeded","started_at":1798761720254,"completed_at":1798761720254,"outputs":{"revised":10},"invocation":{"sent":true}}
outputs/revise	{"revised":10}
supply/"revised"	{"steps":["revise"],"ended":1}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x74f8c746dd8cf99cc152fc378576a0d9', '\x74f8c746dd8cf99cc152fc378576a0d9', 7, 1798761721001, 1798761721005, NULL, 1, 8, 3, 'completed', 'starter', '{"id":"starter","plan":"58a45546a13e679beda43b46d0378ad78323474817e339d14245b2c3b604b75d","seed":"6ede30961c7ae9f33b45bfd4b6f6ddfe","created_at":1798761721001,"updated_at":1798761721005,"start":{"fingerprint":"4c12e461e0e0434cc26285dd5a63a6af1eee152b1cca63f17f9e9e616882c921"},"begun":true,"goals_done":1,"goals_met":true,"ended_steps":1,"end":{"at":1798761721005,"deactivated_at":1798761721005}}', 'init	{"customer":1}
init/"customer"	[7]
step/month	{"status":"completed","started_at":1798761721005,"work":{"next":1,"items":1,"standing":1,"output_bytes":2},"end":{"at":1798761721005,"order":1}}
inputs/month	{"customer":7}
item/d3cc06da7e71494da9d7deb5c5973e69	{"token":"d3cc06da7e71494da9d7deb5c5973e69","step":"month","status":"succeeded","started_at":1798761721005,"completed_at":1798761721005,"outputs":{},"invocation":{"sent":true}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x4b5818956ea31ad076508dd791c5a0a1', '\x4b5818956ea31ad076508dd791c5a0a1', 8, 1798761721005, NULL, NULL, 2, 3, 3, 'active', 'bill-7', '{"id":"bill-7","plan":"1611aaa1baac139d74da2f2525703bad2801a2e49275291c61216cf79c26bd8b","seed":"d9b7262964267353fbecfe3dc57fd9ce","created_at":1798761721005,"updated_at":1798761721244,"start":{"fingerprint":"798c6a0bbce0a9703c9a635bc353aa83624257bd4b85df2d737552ae85c1af13","started_by":"starter"},"begun":true,"busy_steps":1}', 'init	{"customer":1}
init/"customer"	[7]
step/bill	{"status":"active","started_at":1798761721244,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
inputs/bill	{"customer":7}
item/3d09c8cbd8f5e7d9b53182949e005eee	{"token":"3d09c8cbd8f5e7d9b53182949e005eee","step":"bill","status":"active","started_at":1798761721244,"invocation":{"sent":true},"turn":"under_way","due":{"at":1798765321244},"attempt":{"claim":"038dab4e10255f18"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\xc88eaa2c777744986efe94228fc04077', '\xc88eaa2c777744986efe94228fc04077', 9, 1798761721335, 1798761721545, NULL, 4, 15, 3, 'failed', 'in-doubt', '{"id":"in-doubt","plan":"15d4247802eea7eac04837bfd4ed039916946084d2bac021edeabf8842129058","seed":"8b4881432d9d22e1fa6be6e938a6cf9e","created_at":1798761721335,"updated_at":1798761721545,"start":{"fingerprint":"dc0580c7721d26a662e5bc39b825066069a9b44793c2ca05f1db5109401d827b"},"begun":true,"ended_steps":2,"end":{"at":1798761721545,"failure":{"code":"gave_up","text":"HTTP 502: it went wrong","steps":["ship"],"status":502},"deactivated_at":1798761721545}}', 'step/charge	{"status":"completed","started_at":1798761721339,"work":{"next":1,"items":1,"standing":1,"output_bytes":12},"end":{"at":1798761721484,"order":1},"undo":{"kept":"step ship was built on it, and can''t be taken back","is_given_up":true},"upholds":"ship"}
item/0ef4da52bcbcf63b5984c22114be960f	{"token":"0ef4da52bcbcf63b5984c22114be960f","step":"charge","status":"succeeded","started_at":1798761721419,"completed_at":1798761721484,"outputs":{"amount":5},"invocation":{"sent":true},"attention":"kept"}
outputs/charge	{"amount":5}
supply/"amount"	{"steps":["charge"],"ended":1}
step/ship	{"status":"failed","started_at":1798761721484,"work":{"next":1,"items":1},"failure":{"code":"gave_up","text":"HTTP 502: it went wrong","status":502},"end":{"at":1798761721545,"order":2,"cause":"ship"}}
inputs/ship	{"amount":5}
item/5e5fc2a52abcb701d2557ef22fe33cf2	{"token":"5e5fc2a52abcb701d2557ef22fe33cf2","step":"ship","status":"failed","started_at":1798761721484,"completed_at":1798761721545,"invocation":{"sent":true,"failure":{"code":"gave_up","text":"HTTP 502: it went wrong","status":502},"doubt":"open","unanswered":true},"attention":"in_doubt"}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\xf9825c5bc6be381163808d3073e00d52', '\xf9825c5bc6be381163808d3073e00d52', 10, 1798761721747, 1798761721749, NULL, 1, 10, 3, 'completed', 'unfolded', '{"id":"unfolded","plan":"5cd05342dd794a950ee8860fadc1e90c29df0f6ce7d7a84c5e3b07839a65f8ea","seed":"dfdbcc49c19bcd75b5d05899faf28328","created_at":1798761721747,"updated_at":1798761721749,"start":{"fingerprint":"02256e63d4a6eee6078c00981c54ec8cd3490bd460dc619fd28ddf299b6dc2e7"},"begun":true,"goals_done":1,"goals_met":true,"ended_steps":1,"end":{"at":1798761721749,"deactivated_at":1798761721749}}', 'step/count	{"status":"completed","started_at":1798761721749,"work":{"next":1,"items":1,"standing":1,"output_bytes":13},"end":{"at":1798761721749,"order":1}}
item/d9cedab10931aefd4900bba8d3357c98	{"token":"d9cedab10931aefd4900bba8d3357c98","step":"count","status":"succeeded","started_at":1798761721749,"completed_at":1798761721749,"outputs":{"counted":4},"invocation":{"sent":true}}
outputs/count	{"counted":4}
supply/"counted"	{"steps":["count"],"ended":1}
unfolded	{"failed":{"40381e27a6f1842d95f3e0333f39a70c":{"feed_id":"tally","step_id":"count","places":[0],"error":"line 1, column 16: arithmetic error: division by zero"}}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x8bde98e78a3ac8d48a14e4018d56334f', '\x8bde98e78a3ac8d48a14e4018d56334f', 11, 1798761721884, 1798761721944, NULL, 4, 8, 3, 'failed', 'unpaid', '{"id":"unpaid","plan":"fa7a646d4aa61e7a89696aa003415ce7e042316681c555717b701092e740681e","seed":"8cd60afa935e5dc9e933934de9337691","created_at":1798761721884,"updated_at":1798761722160,"start":{"fingerprint":"28aeba2cbd223eff28d2adfa339d055bf4468f8b3666e07afbc4d1c551fbed23"},"begun":true,"ended_steps":1,"end":{"at":1798761721944,"failure":{"code":"expired","text":"no signal payment within 1 ms","steps":["payment"]},"deactivated_at":1798761721944}}', 'step/payment	{"status":"failed","started_at":1798761721889,"work":{"next":1,"items":1},"failure":{"code":"expired","text":"no signal payment within 1 ms"},"end":{"at":1798761721944,"order":1,"cause":"payment"}}
item/582019dc869c31cddf9ebb26983bf1ae	{"token":"582019dc869c31cddf9ebb26983bf1ae","step":"payment","status":"failed","started_at":1798761721889,"completed_at":1798761721944,"invocation":{"sent":true,"failure":{"code":"expired","text":"no signal payment within 1 ms"}},"late_signals":{"late":true}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\xfe3048faf1c61323c21255637794f276', '\xfe3048faf1c61323c21255637794f276', 12, 1798761722229, 1798761722412, NULL, 4, 16, 3, 'failed', 'trying', '{"id":"trying","plan":"f2d5d117aa0b0b15e219cca91952126f5db6eaad92b7290cee25a66fd7bffc89","seed":"a10ac883018fb201e8f2c4e03a8b2e43","created_at":1798761722229,"updated_at":1798761722412,"start":{"fingerprint":"def43cd73479344a43ac6d8655b9e6af3a00ca45a0459bb0fb3796abcf1a7a02"},"begun":true,"ended_steps":2,"end":{"at":1798761722359,"failure":{"code":"script","text":"script: line 1, column 3: arithmetic error: division by zero","steps":["refuse"]},"deactivated_at":1798761722412}}', 'step/hold	{"status":"completed","started_at":1798761722235,"work":{"next":1,"items":1,"output_bytes":13},"end":{"at":1798761722359,"order":1},"undo":{"next":1,"whole":true}}
item/ba4d87fc8718d4a1e46ae087931961e2	{"token":"ba4d87fc8718d4a1e46ae087931961e2","step":"hold","status":"compensate_pending","started_at":1798761722306,"completed_at":1798761722359,"outputs":{"seat":"9A"},"invocation":{"sent":true},"compensation":{"sent":true,"retries":1,"failing_since":1798761722412,"failure":{"code":"gave_up","text":"HTTP 503: it went wrong","status":503},"first_sent_at":1798761722359,"trying_until":1798848122359},"due":{"at":1798761813515},"attention":"not_undone"}
outputs/hold	{"seat":"9A"}
supply/"seat"	{"steps":["hold"],"ended":1}
step/refuse	{"status":"failed","started_at":1798761722359,"work":{"next":1,"items":1},"failure":{"code":"script","text":"script: line 1, column 3: arithmetic error: division by zero"},"end":{"at":1798761722359,"order":2,"cause":"refuse"}}
inputs/refuse	{"seat":"9A"}
item/2ed3273a9e61f119138150c6b65e5299	{"token":"2ed3273a9e61f119138150c6b65e5299","step":"refuse","status":"failed","started_at":1798761722359,"completed_at":1798761722359,"invocation":{"sent":true,"failure":{"code":"script","text":"script: line 1, column 3: arithmetic error: division by zero"}}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x789ae93e956f332b21f64b2d86587e3d', '\x789ae93e956f332b21f64b2d86587e3d', 14, 1798761723035, NULL, NULL, 4, 11, 3, 'active', 'waived', '{"id":"waived","plan":"6ad44d59418fb7a23221d9ef8c5ac1183e6e4b759ce77cfde9c70c572b7ef0ff","seed":"a3968d72321d9daae92877334368c223","created_at":1798761723035,"updated_at":1798761723170,"start":{"fingerprint":"2044c83d534c94853c048dfb314c652fb5d1e46d5520551e1fc4dd3b5a0ae1ea"},"begun":true,"undo_waived":true,"ended_steps":2,"busy_steps":1,"end":{"at":1798761723170,"failure":{"code":"cancelled","text":"cancelled: done by phone"},"cancelled":true}}', 'step/charge	{"status":"completed","started_at":1798761723036,"work":{"next":1,"items":1,"standing":1,"output_bytes":12},"end":{"at":1798761723118,"order":1},"undo":{"kept":"the flow was cancelled without an undo","is_given_up":true},"blocking":true,"blockers":1,"lists_doubt":true}
item/c7ce6d12b6a5decf33fed2b18aad6195	{"token":"c7ce6d12b6a5decf33fed2b18aad6195","step":"charge","status":"succeeded","started_at":1798761723079,"completed_at":1798761723118,"outputs":{"amount":5},"invocation":{"sent":true},"stands":true}
outputs/charge	{"amount":5}
supply/"amount"	{"steps":["charge"],"ended":1}
step/pack	{"status":"active","started_at":1798761723118,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true,"blocking":true,"lists_doubt":true}
inputs/pack	{"amount":5}
item/6f6f5705401d772d95ee0c46a816d3c4	{"token":"6f6f5705401d772d95ee0c46a816d3c4","step":"pack","status":"active","started_at":1798761723118,"invocation":{"sent":true},"turn":"under_way","due":{"at":1798765323118},"attempt":{"claim":"038dab4e10255f23"}}
step/label	{"status":"skipped","end":{"at":1798761723170,"order":2,"skip":"the flow failed"},"lists_doubt":true}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x40d50a7035c09a06f316692d886f08fc', '\x40d50a7035c09a06f316692d886f08fc', 13, 1798761722675, NULL, NULL, 3, 4, 3, 'active', 'replanned', '{"id":"replanned","plan":"f81e418fdd46b062cb2e824824546cb597ef32837ce2a7b8536cd24e4d543823","seed":"69f4af1d9deadbe73b85522fb8812d40","created_at":1798761722675,"updated_at":1798761722944,"start":{"fingerprint":"7de9cf9b297341562ab5dc0a7839cea89bc61695b50c462ab96b1abb0a2a92b9"},"begun":true,"busy_steps":1}', 'step/go	{"status":"active","started_at":1798761722679,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
item/1db2221773ee18b26117e5237fb5156c	{"token":"1db2221773ee18b26117e5237fb5156c","step":"go","status":"active","started_at":1798761722679,"invocation":{"sent":true},"turn":"under_way","attempt":{},"signal":{"key":"replanned"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x8dd954d1bfff2d3df0a9413db00849c9', '\x8dd954d1bfff2d3df0a9413db00849c9', 15, 1798761723225, 1798761724320, NULL, 4, 7, 3, 'failed', 'swept-1', '{"id":"swept-1","plan":"573d4b6aa4fdf6be741cad195bddb5914578e9e4b185c5bdba65480d09ffa773","seed":"8d570528edf883c3d0c77c4fb10a89af","created_at":1798761723225,"updated_at":1798761724320,"start":{"fingerprint":"cf2dcc32ebb844173fa7adbd305828e06bc44ed51218a671ef0298a5456a18ba"},"begun":true,"ended_steps":1,"end":{"at":1798761724320,"failure":{"code":"cancelled","text":"cancelled: sold out"},"cancelled":true,"deactivated_at":1798761724320}}', 'step/go	{"status":"failed","started_at":1798761723225,"work":{"next":1,"items":1},"failure":{"code":"stopped","text":"stopped waiting because the flow failed"},"end":{"at":1798761724320,"order":1,"cause":"go"}}
item/0f04070723da3b938eaf65d3e83cd4ab	{"token":"0f04070723da3b938eaf65d3e83cd4ab","step":"go","status":"failed","started_at":1798761723225,"completed_at":1798761724320,"invocation":{"sent":true,"failure":{"code":"stopped","text":"stopped waiting because the flow failed"}}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x1b1c67b9069c1a1600243ecd1c283411', '\x1b1c67b9069c1a1600243ecd1c283411', 16, 1798761723289, NULL, NULL, 2, 3, 3, 'active', 'swept-2', '{"id":"swept-2","plan":"573d4b6aa4fdf6be741cad195bddb5914578e9e4b185c5bdba65480d09ffa773","seed":"afb8f9bf4fd7d98e4c0310c6863d97c1","created_at":1798761723289,"updated_at":1798761723289,"start":{"fingerprint":"cf2dcc32ebb844173fa7adbd305828e06bc44ed51218a671ef0298a5456a18ba"},"begun":true,"busy_steps":1}', 'step/go	{"status":"active","started_at":1798761723289,"work":{"admitted":1,"under_way":1,"next":1,"items":1,"unsettled":1},"busy":true}
item/649d9e2e2527263f9aaf3fd32447304a	{"token":"649d9e2e2527263f9aaf3fd32447304a","step":"go","status":"active","started_at":1798761723289,"invocation":{"sent":true},"turn":"under_way","attempt":{},"signal":{"key":"swept-2"}}', NULL, 0);
INSERT INTO public.all_flow_state (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, head, records, put_off_to, namespace) OVERRIDING SYSTEM VALUE VALUES ('\x45e9addf020b3a382af3c392b18bbd80', '\x45e9addf020b3a382af3c392b18bbd80', 17, 1798761724692, NULL, NULL, 1, 2, 3, 'active', 'queued', '{"id":"queued","plan":"1c82ffcdeb95e2310339737ae462d2d6d3beff68785d746e1a00f688a51649b9","seed":"319238cba4e13d60c279620c905633be","created_at":1798761724692,"updated_at":1798761724696,"start":{"fingerprint":"0ce432b13e5fe9b2f5f045da6ef9c547fd2cf377dffa188815f53b7a6033524d"},"begun":true,"busy_steps":1}', 'init	{"text":1}
init/"text"	["an invoice"]
step/print	{"status":"active","started_at":1798761724696,"work":{"admitted":1,"next":1,"items":1,"unsettled":1},"busy":true}
inputs/print	{"text":"an invoice"}
item/48e4bfa09c63edba7b257e2b05e4cc89	{"token":"48e4bfa09c63edba7b257e2b05e4cc89","step":"print","invocation":{},"turn":"admitted","due":{"at":1798761724696,"hold":"runner/print"}}', NULL, 1);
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
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke accepted 0.05', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke failed 0.025', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke failed ms', 13, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke succeeded 0.025', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows failed ms', 400, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows completed 1.0', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('events feed_fold_failed', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows completed 0.005', 2, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows completed ms', 699, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts compensate failed 0.005', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts compensate failed ms', 5, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke accepted 0.005', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke accepted ms', 36, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke succeeded 0.01', 2, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('attempts invoke succeeded ms', 27, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows failed 0.25', 2, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('events flow_started', 16, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('events comp_failed', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows failed 0.1', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows cancelled 0.25', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows cancelled ms', 1230, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('triggers failed', 1, 0);
INSERT INTO public.all_metric (series, value, namespace) VALUES ('flows cancelled 2.5', 1, 0);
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
INSERT INTO public.all_plan_tally (plan, created_at, flows, namespace) VALUES ('', 1798761598253, 0, 0);
INSERT INTO public.all_runner (id, steps, holding, last_seen, live_until, namespace) VALUES ('printer', '{print}', 1, 1798761719644, 1798765319644, 0);
INSERT INTO public.all_schedule_tick (id, revision, last_tick, next_tick, error, last_flow, last_skipped, missed, missed_since, missed_until, namespace) VALUES ('yearly', 4, 1798761725993, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0);
INSERT INTO public.all_signal (id, "position", name, key_digest, key, fingerprint, accepted_at, expires_at, status, endings, flow_id, step_id, types, content, token, meant_for, namespace) OVERRIDING SYSTEM VALUE VALUES ('late', 1, 'payment', 'a5b3b7c80b9776bf82e7537a59827d81', '"unpaid"', '!e89cbb63:4ifjNJCXWwETrH3clO1lUylsSAUHUC9pCwqhZK+tjnOANLxK5ss6W7lRBFwEJs5xa4yEQm1AbEw++ybb12uaS+YxoeI7bJnGyyMGMlqRR+Ncn3Q/EshSvy4DalU=', 1798761722109, 1798765322109, 'kept', 0, NULL, NULL, '{}', '!e89cbb63:CUkEVyR54MMpgJQ4UzYdydw2cXucMBLsRWokXCd3xtDtIuFZN9HgGHp+Y5ldPmzLD67NPMbv', NULL, '["unpaid","582019dc869c31cddf9ebb26983bf1ae"]', 0);
INSERT INTO public.all_token (name, hash, role, groups, created_at, expires_at, last_used, namespace) VALUES ('ann', '\xb29b4abe83835e8f51244aae0603fdc2aa3aa4cab050dfe408f6c4e1ca74dd3a', 'approver', '{finance}', 1798761724719, NULL, NULL, 0);
INSERT INTO public.all_trigger_error (trigger, error, namespace) VALUES ('orders', '"the script''s result was refused: goal ''greet'' is not a registered step"', 0);
INSERT INTO public.all_trigger_failure (trigger, id, "position", at, flow_id, error, body, lasts, namespace) OVERRIDING SYSTEM VALUE VALUES ('orders', '064f30e5d63ac3dce1c1fe2ed9a64cd1b4f894c5be770c39df2a8fa65a8d6da6', 1, 1798761724782, NULL, '"the script''s result was refused: goal ''greet'' is not a registered step"', '!e89cbb63:7a55aQO7nMkUB25so+LdSfW2VnMdEA1mQ+hykIUDMAc2TvIscbMPfpCfXZ7RhxPTDLpqsTp6NtUKaaA5vyvenOeJ2N8EJ6/lvD0QGmflhpG0EgRd4XqUXm5XII2FpdXKTBa4I/oV+1tL09hHvt+FcPAmPfxjwoD2GwVQDvSjn2XBPPXV+utVtgIlwtguGJwXLerY1Mz3zeNsvbaXILGhcrJ3RbprL0zztEH1cU1dVVAbZ6HYqG2aopG4xd+a8dR7MFMTQxfBF79niWN1gKOW8OnKGwR0DkqcDaqofFNxSYUDoOWRbatWW9IW4qYr0ByfmPT4w7M9j3vO61zum+nwXgeDKgtxn1FLyyPhniWTxv1BxwpXsGRDgo9nvH9p4jeEaBtD50QlWziXRIf4RrHUPLiCUH3u5OHbWbk72bUnPAV+NvPFp9v+9zpLrQUSkULxaS9Sa5Lh+eH+pmXbVv4cRg3w+al/dutrrzvz66Osdu/PlTSoUZ0FPSBCEL3M4tDhvoLgf5v5dgaPjiTc+SYHqXM1djYGVlFUmPPtodgfQ/vwIXwAlSuA8VP+eFYd4bpDUbz+7itJegx4cgP3NrCRKR4=', false, 0);
INSERT INTO public.all_wait (flow, token, "position", name, key_digest, since, body, namespace, assignee) OVERRIDING SYSTEM VALUE VALUES ('\x72a45279d00cef23890fed5bf5ef9abc', 'dc423a1d593588d2d6f95ede792dad04', 1, 'approval', '4a7d74bf0d55471bce74c47239e7edae', 1798761719855, '["gated","approval","dc423a1d593588d2d6f95ede792dad04",["approval","gated"],1798761719855,null,{},0,[],"finance"]', 0, '2d823dda923c8a420cca20ffd5856d47');
INSERT INTO public.all_wait (flow, token, "position", name, key_digest, since, body, namespace, assignee) OVERRIDING SYSTEM VALUE VALUES ('\xc71b18a6f321b3ec4c81d7a087302703', 'a1000caa3bac0130dcb9900398369f07', 2, 'go', '3227f1b6e6226d7575a34461bcfb53f4', 1798761720049, '["hurried","go","a1000caa3bac0130dcb9900398369f07",["go","hurried"],1798761720049,null,{},0,[],null]', 0, NULL);
INSERT INTO public.all_wait (flow, token, "position", name, key_digest, since, body, namespace, assignee) OVERRIDING SYSTEM VALUE VALUES ('\x40d50a7035c09a06f316692d886f08fc', '1db2221773ee18b26117e5237fb5156c', 4, 'go', '5fe93e7e325832bc0c18a347bb479a80', 1798761722679, '["replanned","go","1db2221773ee18b26117e5237fb5156c",["go","replanned"],1798761722679,null,{},0,[],null]', 0, NULL);
INSERT INTO public.all_wait (flow, token, "position", name, key_digest, since, body, namespace, assignee) OVERRIDING SYSTEM VALUE VALUES ('\x1b1c67b9069c1a1600243ecd1c283411', '649d9e2e2527263f9aaf3fd32447304a', 6, 'go', 'b5697e1441a06befae598861e9b1c650', 1798761723289, '["swept-2","go","649d9e2e2527263f9aaf3fd32447304a",["go","swept-2"],1798761723289,null,{},0,[],null]', 0, NULL);
INSERT INTO public.listening (only_row, since, until) VALUES (true, 1798761718530, 1798761726647);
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
