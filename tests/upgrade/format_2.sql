SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.attention (
    flow bytea NOT NULL,
    token text NOT NULL COLLATE pg_catalog."C",
    root bytea NOT NULL,
    kind text NOT NULL,
    "position" bigint NOT NULL
);
CREATE TABLE public.catalog (
    revision bigint NOT NULL,
    updated_at bigint NOT NULL
);
CREATE TABLE public.connection (
    id text NOT NULL COLLATE pg_catalog."C",
    format smallint NOT NULL,
    last_version text NOT NULL,
    counted text DEFAULT '[]'::text NOT NULL,
    held_until bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='20');
CREATE TABLE public.definition (
    kind text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    format smallint NOT NULL,
    body text,
    memberships text[] DEFAULT '{}'::text[] NOT NULL
);
CREATE TABLE public.due (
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
    CONSTRAINT due_check CHECK (((sweep_at IS NULL) <> (hold IS NULL)))
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE public.event (
    aggregate bytea NOT NULL,
    next_sequence bigint NOT NULL,
    at bigint NOT NULL,
    format smallint NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.exclusive (
    key_digest text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    flow bytea NOT NULL,
    flow_id text NOT NULL,
    held boolean DEFAULT false NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE public.feed_value (
    id text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C",
    next_sequence bigint DEFAULT 0 NOT NULL,
    updated_at bigint NOT NULL,
    value text NOT NULL,
    keyed boolean DEFAULT false NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.firing (
    flow bytea NOT NULL,
    sequence bigint NOT NULL,
    trigger text NOT NULL COLLATE pg_catalog."C",
    flow_id text NOT NULL,
    due_at bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='2000', vacuum_truncate='false');
CREATE TABLE public.flow (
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
    tags text[] NOT NULL COLLATE pg_catalog."C",
    head text NOT NULL,
    records text,
    labelled smallint DEFAULT 0 NOT NULL
)
WITH (fillfactor='70', toast_tuple_target='8160');
ALTER TABLE public.flow ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.flow_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.plan (
    hash text NOT NULL COLLATE pg_catalog."C",
    format smallint NOT NULL,
    body text NOT NULL
);
CREATE VIEW public.format_1_label AS
 SELECT flow.key,
    flow.root,
    (found.name COLLATE "C") AS name,
    found."position"
   FROM public.flow,
    LATERAL ( SELECT ('tag:'::text || tag.tag) AS name,
            flow."position"
           FROM unnest(flow.tags) tag(tag)
        UNION ALL
         SELECT ('goal:'::text || goal.goal[1]),
            flow."position"
           FROM public.plan,
            LATERAL regexp_matches("substring"("left"(plan.body, strpos(plan.body, ']]'::text)), '\[.*'::text), '"([^"]+)"'::text, 'g'::text) goal(goal)
          WHERE (plan.hash = "substring"(flow.head, ',"plan":"([0-9a-f]+)"'::text))
        UNION ALL
         SELECT ('failed:'::text || step.step[1]),
            flow."position"
           FROM regexp_matches("substring"(flow.head, ',"error":"((?:step [\w.+-]+ failed: )+)'::text), 'step (\S+) failed: '::text, 'g'::text) step(step)
        UNION ALL
         SELECT label."?column?",
            label."position"
           FROM "substring"(flow.head, ',"retry_of":"([^"]+)"'::text) retried(retried),
            LATERAL ( SELECT ('retry_of:'::text || retried.retried) AS "?column?",
                    flow."position"
                UNION ALL
                 SELECT 'retried:'::text,
                    earlier."position"
                   FROM public.flow earlier
                  WHERE ((earlier.key = earlier.root) AND (earlier.id = retried.retried))) label
          WHERE (retried.retried IS NOT NULL)) found;
CREATE TABLE public.keyed_value (
    id text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C",
    key bytea NOT NULL,
    next_sequence bigint DEFAULT 0 NOT NULL,
    updated_at bigint NOT NULL,
    oldest_event_at bigint,
    value text NOT NULL
)
WITH (fillfactor='80');
CREATE TABLE public.label (
    name text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL
);
CREATE TABLE public.memo (
    key text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL,
    outputs text NOT NULL
);
CREATE TABLE public.metric (
    series text NOT NULL COLLATE pg_catalog."C",
    value bigint NOT NULL
)
WITH (fillfactor='20');
CREATE TABLE public.migration (
    name text NOT NULL
);
CREATE TABLE public.node (
    id text NOT NULL COLLATE pg_catalog."C",
    last_seen bigint NOT NULL,
    last_beat bigint
)
WITH (fillfactor='20');
CREATE TABLE public.pause (
    step text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.record (
    flow bytea NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    body text NOT NULL
)
WITH (fillfactor='85');
CREATE TABLE public.schedule_tick (
    id text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL,
    last_tick bigint NOT NULL,
    next_tick bigint,
    error text,
    last_flow text,
    last_skipped bigint
);
CREATE TABLE public.signal (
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
    CONSTRAINT signal_ends_once CHECK ((endings <= 1))
);
ALTER TABLE public.signal ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.signal_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.slot (
    step text NOT NULL COLLATE pg_catalog."C",
    number integer NOT NULL
);
CREATE TABLE public.step_health (
    node text NOT NULL COLLATE pg_catalog."C",
    step text NOT NULL COLLATE pg_catalog."C",
    hold text NOT NULL,
    error text
);
CREATE TABLE public.trigger_error (
    trigger text NOT NULL COLLATE pg_catalog."C",
    error text NOT NULL
);
CREATE TABLE public.trigger_filter (
    cause text NOT NULL COLLATE pg_catalog."C",
    trigger text NOT NULL COLLATE pg_catalog."C",
    tags text[] NOT NULL,
    goals text[] NOT NULL
);
CREATE TABLE public.wait (
    flow bytea NOT NULL,
    token text NOT NULL COLLATE pg_catalog."C",
    "position" bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    key_digest text NOT NULL COLLATE pg_catalog."C",
    since bigint NOT NULL,
    body text NOT NULL
);
ALTER TABLE public.wait ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.wait_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.attention (flow, token, root, kind, "position") VALUES ('\xc88eaa2c777744986efe94228fc04077', '744a6e3391d5d521fde6f9667dfd5184', '\xc88eaa2c777744986efe94228fc04077', 'in_doubt', 1);
INSERT INTO public.catalog (revision, updated_at) VALUES (2, 1798562759062);
INSERT INTO public.connection (id, format, last_version, counted, held_until) VALUES ('shop', 1, '{"id":"shop","base_url":"http://shop.invalid","rate":{"limit":5,"per":1000}}', '[[1798562757740,1]]', 0);
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'approval', 1, 2, '{"id":"approval","name":"approval","type":"wait","attributes":[{"name":"approved","role":"output"}],"wait":{"signal":"approval"}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'nap', 1, 2, '{"id":"nap","name":"nap","type":"wait","wait":{"duration":60000}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'pay', 1, 2, '{"id":"pay","name":"pay","type":"service","attributes":[{"name":"approved","role":"required"},{"name":"card","role":"required","sensitive":true}],"http":{"invoke":{"endpoint":"http://shop.invalid/pay"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'export', 1, 2, '{"id":"export","name":"export","type":"service","attributes":[{"name":"file","role":"output"}],"http":{"invoke":{"endpoint":"/export","response":{"language":"argyll","text":"case status {202: {follow: \"/job\", after: 60000, state: \"kept\"}, {outputs: {file: state}}}"}},"connection":"shop"},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'charge', 1, 1, '{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true},{"name":"order","role":"required","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'take', 1, 1, '{"id":"take","name":"take","type":"service","attributes":[{"name":"sku","role":"required"},{"name":"taken","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/take","mode":"async","timeout":3600000}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'mail', 1, 1, '{"id":"mail","name":"mail","type":"service","http":{"invoke":{"endpoint":"http://shop.invalid/mail"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'report', 1, 1, '{"id":"report","name":"report","type":"script","script":{"language":"argyll","text":"1"}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'print', 1, 2, '{"id":"print","name":"print","type":"task","task":{"broker":"${ARGYLL_SECRET_B}","invoke":{"name":"print"}}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('feed', 'sold', 1, 2, '{"id":"sold","name":"sold","seed":"0","attributes":["taken"],"fold":{"language":"argyll","text":"feed + taken"},"key":"sku"}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('trigger', 'tell', 1, 2, '{"id":"tell","script":{"language":"argyll","text":"{start: {id: \"telling\", goals: [\"report\"]}}"},"events":{"types":["flow_completed"],"tags":["told"]}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('connection', 'shop', 1, 2, '{"id":"shop","base_url":"http://shop.invalid","rate":{"limit":5,"per":1000}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('schedule', 'minutely', 2, 2, '{"id":"minutely","cron":"* * * * *","flow":{"goals":[["report"]]},"overlap":"skip"}', '{}');
INSERT INTO public.due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank) VALUES ('\x7723753329c689d7a480c0251d52abff', 'work/caeaaac2c02f3e7ad54ce1d744011da8', 1798562817700, 1798562816200, 0, false, NULL, NULL, NULL, 'nap', NULL, 3);
INSERT INTO public.due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank) VALUES ('\x37a4a909270f499c322f4e09496954ff', 'work/987ce0e62aaab586e245d8d850d546d5', 1798562817744, 1798562816244, 0, true, NULL, NULL, NULL, 'export', 'shop', 3);
INSERT INTO public.due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank) VALUES ('\xcaff1aaa59404152ab12c81467ce988d', 'work/6c6382bc5ec813784972f365beaad80e', 1798562757901, NULL, 0, true, 'paused/mail', NULL, NULL, 'mail', NULL, 4);
INSERT INTO public.due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error, step, connection, rank) VALUES ('\x28194cf6a202e5ed63f81d0117f73e65', 'work/b7980a5c2e4e306f53028c1d68dfd614', 1798566357960, 1798566356460, 0, false, NULL, NULL, NULL, 'take', NULL, 3);
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 12, 1798562757399, 1, '[["step_registered",{"step":{"id":"approval","name":"approval","type":"wait","tags":[],"attributes":{"approved":{"role":"output","type":"any"}},"handling":"standard","wait":{"signal":"approval"}}}],["step_registered",{"step":{"id":"nap","name":"nap","type":"wait","tags":[],"attributes":{},"handling":"standard","wait":{"for":60000}}}],["step_registered",{"step":{"id":"pay","name":"pay","type":"service","tags":[],"attributes":{"approved":{"role":"required","type":"any"},"card":{"role":"required","type":"any","sensitive":true}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/pay","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"export","name":"export","type":"service","tags":[],"attributes":{"file":{"role":"output","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"/export","method":"POST","mode":"sync","response":{"language":"argyll","script":"case status {202: {follow: \"/job\", after: 60000, state: \"kept\"}, {outputs: {file: state}}}"}},"connection":"shop"},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"charge","name":"charge","type":"service","tags":[],"attributes":{"amount":{"role":"output","type":"any","compensated":true},"order":{"role":"required","type":"any","compensated":true}},"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge","method":"POST","mode":"sync"},"compensate":{"endpoint":"http://shop.invalid/undo/charge","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"take","name":"take","type":"service","tags":[],"attributes":{"sku":{"role":"required","type":"any"},"taken":{"role":"output","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/take","method":"POST","mode":"async","timeout":3600000}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"mail","name":"mail","type":"service","tags":[],"attributes":{},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/mail","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"report","name":"report","type":"script","tags":[],"attributes":{},"handling":"standard","script":{"language":"argyll","script":"1"}}}],["step_registered",{"step":{"id":"print","name":"print","type":"task","tags":[],"attributes":{},"handling":"standard","task":{"broker":"${ARGYLL_SECRET_B}","invoke":{"name":"print"}}}}],["feed_registered",{"feed":{"id":"sold","name":"sold","value":"0","attributes":["taken"],"key":"sku","fold":{"language":"argyll","script":"feed + taken"}}}],["trigger_registered",{"trigger":{"id":"tell","events":{"types":["flow_completed"],"tags":["told"]},"script":{"language":"argyll","script":"{start: {id: \"telling\", goals: [\"report\"]}}"}}}],["connection_registered",{"connection":{"id":"shop","base_url":"http://shop.invalid","rate":{"limit":5,"per":1000}}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xc88eaa2c777744986efe94228fc04077', 2, 1798562757472, 1, '[["flow_started",{"init":{"order":[1]},"feeds":{},"tags":[]}],["step_started",{"step_id":"charge","inputs":{"order":1}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xc88eaa2c777744986efe94228fc04077', 3, 1798562757523, 1, '[["work_started",{"step_id":"charge","token":"744a6e3391d5d521fde6f9667dfd5184"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xc88eaa2c777744986efe94228fc04077', 9, 1798562757540, 1, '[["work_not_completed",{"step_id":"charge","token":"744a6e3391d5d521fde6f9667dfd5184","error":"HTTP 502: it went wrong"}],["work_failed",{"step_id":"charge","token":"744a6e3391d5d521fde6f9667dfd5184","error":"HTTP 502: it went wrong"}],["attention_needed",{"step_id":"charge","token":"744a6e3391d5d521fde6f9667dfd5184","kind":"in_doubt","error":"HTTP 502: it went wrong"}],["step_failed",{"step_id":"charge","error":"HTTP 502: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step charge failed: HTTP 502: it went wrong"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x1f7437b52c058231c223e3e34b357adf', 2, 1798562757600, 1, '[["flow_started",{"init":{"sku":["tea"]},"feeds":{},"tags":[]}],["step_started",{"step_id":"take","inputs":{"sku":"tea"}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x1f7437b52c058231c223e3e34b357adf', 3, 1798562757612, 1, '[["work_started",{"step_id":"take","token":"0a6cf9e4c5ef7c1fac6f5ad5797a0289"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x1f7437b52c058231c223e3e34b357adf', 8, 1798562757637, 1, '[["work_succeeded",{"step_id":"take","token":"0a6cf9e4c5ef7c1fac6f5ad5797a0289","outputs":{"taken":2}}],["attribute_set",{"step_id":"take","key":"taken","value":2}],["step_completed",{"step_id":"take","outputs":{"taken":2},"duration":37}],["flow_completed",{"result":{"taken":2}}],["flow_deactivated",{"status":"completed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x3e02629b87f2577275c65d4dcaddb163', 1, 1798562757637, 1, '[["feed_folded",{"feed_id":"sold","version":"e1684251d743741df13e2720f35ae9a0a7fb2c02ea6e5f41ec358f9d37cc6a9b","flow_id":"sold","step_id":"take","key":"tea","value":2}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x3228ac5d32da296c039427a3cc313adc', 3, 1798562757672, 1, '[["flow_started",{"init":{"card":["[sensitive]"]},"feeds":{},"tags":[]}],["step_started",{"step_id":"approval","inputs":{}}],["work_started",{"step_id":"approval","token":"a69e8ba8e57b341e6dc5f576617f6585"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x7723753329c689d7a480c0251d52abff', 3, 1798562757700, 1, '[["flow_started",{"init":{},"feeds":{},"tags":["told"]}],["step_started",{"step_id":"nap","inputs":{}}],["work_started",{"step_id":"nap","token":"caeaaac2c02f3e7ad54ce1d744011da8"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x37a4a909270f499c322f4e09496954ff', 2, 1798562757716, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"export","inputs":{}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x37a4a909270f499c322f4e09496954ff', 3, 1798562757727, 1, '[["work_started",{"step_id":"export","token":"987ce0e62aaab586e245d8d850d546d5"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x37a4a909270f499c322f4e09496954ff', 4, 1798562757744, 1, '[["work_follow_scheduled",{"step_id":"export","token":"987ce0e62aaab586e245d8d850d546d5","follow_count":1,"next_follow_at":"2026-12-29T16:46:57.744Z"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xcaff1aaa59404152ab12c81467ce988d', 2, 1798562757901, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"mail","inputs":{}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xcaff1aaa59404152ab12c81467ce988d', 3, 1798562757911, 1, '[["dispatch_deferred",{"step_id":"mail","token":"6c6382bc5ec813784972f365beaad80e","reason":"paused"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x28194cf6a202e5ed63f81d0117f73e65', 1, 1798562757945, 1, '[["flow_started",{"init":{"sku":["tea"]},"feeds":{},"tags":[]}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x28194cf6a202e5ed63f81d0117f73e65', 4, 1798562757960, 1, '[["keys_taken",{"feeds":{}}],["step_started",{"step_id":"take","inputs":{"sku":"tea"}}],["work_started",{"step_id":"take","token":"b7980a5c2e4e306f53028c1d68dfd614"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x45e9addf020b3a382af3c392b18bbd80', 1, 1798562757995, 1, '[["flow_started",{"init":{"sku":["tea"]},"feeds":{},"tags":[]}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 13, 1798562759062, 1, '[["schedule_registered",{"schedule":{"id":"minutely","cron":"* * * * *","timezone":"UTC","flow":{"goals":{"steps":["report"]}},"paused":false,"overlap":"skip"}}]]');
INSERT INTO public.exclusive (key_digest, "position", flow, flow_id, held) VALUES ('f7555cd1906a6f7d863323f8eee79050', 7, '\x28194cf6a202e5ed63f81d0117f73e65', 'holding', true);
INSERT INTO public.exclusive (key_digest, "position", flow, flow_id, held) VALUES ('f7555cd1906a6f7d863323f8eee79050', 8, '\x45e9addf020b3a382af3c392b18bbd80', 'queued', false);
INSERT INTO public.feed_value (id, version, next_sequence, updated_at, value, keyed) VALUES ('sold', 'e1684251d743741df13e2720f35ae9a0a7fb2c02ea6e5f41ec358f9d37cc6a9b', 0, 1798562757399, '0', true);
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records, labelled) OVERRIDING SYSTEM VALUE VALUES ('\xc88eaa2c777744986efe94228fc04077', '\xc88eaa2c777744986efe94228fc04077', 1, 1798562757463, 1798562757540, NULL, 3, 9, 2, 'failed', 'in-doubt', '{}', '{"id":"in-doubt","plan":"0347ec651d5a448e40ac6f1b7c4a81658dde2c9013a1c602aea91c2be75a9e6a","seed":"319d2ff213ae3f0ae7a779807e7dbdbf","created_at":1798562757463,"updated_at":1798562757540,"fingerprint":"dce6bfe98422c8ed8433ac0204ab4fb62c621ae72dd8773220ca9d43fe6d11dd","begun":true,"status":"failed","error":"step charge failed: HTTP 502: it went wrong","completed_at":1798562757540,"deactivated_at":1798562757540,"ended_steps":1}', 'init	{"order":1}
init/"order"	[1]
step/charge	{"status":"failed","started_at":1798562757472,"ended_at":1798562757540,"order":1,"error":"HTTP 502: it went wrong","cause":"charge","items":1,"work":{"next":1},"doomed":true,"undo":{"next":1}}
inputs/charge	{"order":1}
item/744a6e3391d5d521fde6f9667dfd5184	{"token":"744a6e3391d5d521fde6f9667dfd5184","step":"charge","status":"failed","started_at":1798562757523,"completed_at":1798562757540,"error":"HTTP 502: it went wrong","sent":true,"unanswered":true,"doubt":true,"attention":"in_doubt"}
supply/"amount"	{"steps":[],"ended":1}', 2);
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records, labelled) OVERRIDING SYSTEM VALUE VALUES ('\x1f7437b52c058231c223e3e34b357adf', '\x1f7437b52c058231c223e3e34b357adf', 2, 1798562757599, 1798562757637, NULL, 3, 8, 1, 'completed', 'sold', '{}', '{"id":"sold","plan":"e7b6ce3969cc2eaf67332b3aa3ff377a7af972569f7afb8f15e26fec6f8e945c","seed":"040ad476392d72fa4e84028dda90b614","created_at":1798562757599,"updated_at":1798562757637,"fingerprint":"f1205063df46e2aa823c5f0da586016a29a1af454e6cd1d24249f3303cf20588","begun":true,"status":"completed","completed_at":1798562757637,"deactivated_at":1798562757637,"goals_done":1,"goals_met":true,"ended_steps":1}', 'init	{"sku":1}
init/"sku"	["tea"]
step/take	{"status":"completed","started_at":1798562757600,"ended_at":1798562757637,"order":1,"items":1,"output_bytes":11,"work":{"next":1},"standing":1}
inputs/take	{"sku":"tea"}
item/0a6cf9e4c5ef7c1fac6f5ad5797a0289	{"token":"0a6cf9e4c5ef7c1fac6f5ad5797a0289","step":"take","status":"succeeded","started_at":1798562757612,"completed_at":1798562757637,"outputs":{"taken":2},"sent":true}
outputs/take	{"taken":2}
supply/"taken"	{"steps":["take"],"ended":1}', 2);
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records, labelled) OVERRIDING SYSTEM VALUE VALUES ('\x3228ac5d32da296c039427a3cc313adc', '\x3228ac5d32da296c039427a3cc313adc', 3, 1798562757671, NULL, NULL, 2, 3, 2, 'active', 'waiting', '{}', '{"id":"waiting","plan":"41ca15648d93d26daeb0944ce58af8914d83e279a7e1d83609e87c241fce9876","seed":"7d110bdfd6cb96c00d5137f9759b7825","created_at":1798562757671,"updated_at":1798562757672,"begun":true,"busy_steps":1,"key_ids":["6c226237"]}', 'init	{"card":1}
init/"card"	!6c226237:PYIWjvOZIEinaopelcEbQSZycio1TkUtUz/B0TzuKNM5U0Mf7n9rWwiPygr2BeujHF54 ["[sensitive]"]
fingerprint	!6c226237:NYO22IbGDDZTAI8Z/fg/dD6psW0oYjWSY610r3L4vV8N8SPRUVwc1nPmc43MaWvuVFdtyzlp1asVQxZ3K9bT57buaLtzSY2bf0+7YmyGUw9IVVvH2P5JNdfWWAjGVw== "[sensitive]"
step/pay	{"intakes":{"card":{"seen":1,"passed":[0],"met":true}}}
step/approval	{"status":"active","started_at":1798562757672,"items":1,"unsettled":1,"work":{"admitted":1,"under_way":1,"next":1},"busy":true}
item/a69e8ba8e57b341e6dc5f576617f6585	{"token":"a69e8ba8e57b341e6dc5f576617f6585","step":"approval","status":"active","started_at":1798562757672,"turn":"admitted","sent":true,"signal_key":"waiting"}', 1);
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records, labelled) OVERRIDING SYSTEM VALUE VALUES ('\x7723753329c689d7a480c0251d52abff', '\x7723753329c689d7a480c0251d52abff', 4, 1798562757699, NULL, NULL, 1, 3, 1, 'active', 'asleep', '{c54fa974dd6b7737b74ca1ee42cf88d8}', '{"id":"asleep","plan":"247d9d02afd2af8ff5098468ea069a6b86262ab310cbd62a826cdd1198c80492","seed":"d85fa4e7033fe4f339ab0da58a10643d","created_at":1798562757699,"updated_at":1798562757700,"fingerprint":"d39b7635d82e54282cbb8a8286d1497b312f4322a1a4c727a234542faca158c3","tags":["told"],"begun":true,"busy_steps":1}', 'step/nap	{"status":"active","started_at":1798562757700,"items":1,"unsettled":1,"work":{"admitted":1,"under_way":1,"next":1},"busy":true}
item/caeaaac2c02f3e7ad54ce1d744011da8	{"token":"caeaaac2c02f3e7ad54ce1d744011da8","step":"nap","status":"active","started_at":1798562757700,"turn":"admitted","due_at":1798562817700,"sent":true}', 1);
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records, labelled) OVERRIDING SYSTEM VALUE VALUES ('\x37a4a909270f499c322f4e09496954ff', '\x37a4a909270f499c322f4e09496954ff', 5, 1798562757715, NULL, NULL, 3, 4, 2, 'active', 'following', '{}', '{"id":"following","plan":"1a6d94350b3662a1b57227e99c18c137347777cbef649fdd64497c478adc6c3c","seed":"ad7fa6be0dc81ebe8e1ca56862ff37fa","created_at":1798562757715,"updated_at":1798562757744,"fingerprint":"d941429977bb2d8d4c7736d97a0fd8407f3d24e31781f43caaa47544dc1c1908","begun":true,"busy_steps":1,"key_ids":["6c226237"]}', 'step/export	{"status":"active","started_at":1798562757716,"items":1,"unsettled":1,"work":{"admitted":1,"under_way":1,"next":1},"busy":true}
item/987ce0e62aaab586e245d8d850d546d5	!6c226237:/FgvMP8j1Phwfc+kWtf4cdm1UYqPkPNcFCOzfrBTv4L0a5+MMdFYSFLRL1jw2IZSDbS2uafyv0tvRVR02HfVAG5DMKDXxrl30wLMKGfJE0s57KuoRmrnu+5Cl3HCTCU2n/1ZNy2nE28460IjDt1k+Wo5Sf7BCJyTQ1lhCzJjn3pz/Rr8DQ+pxfobhJSpzo2uByWsLr1OhY3vFxUzysc2I0mRraEwtatJoc23hGTjw6fBwX9xuNWccPrmcK+VLBy0/Ok9MnXac9UpZMoX+TJ+V7g0RL71uJzxpjB03GdHM1h7fE067oW0IR8bnPmd7zYMkybjloxZcYf5OIfjDsJHWA== {"token":"987ce0e62aaab586e245d8d850d546d5","step":"export","started_at":1798562757727,"turn":"admitted","due_at":1798562817744,"sent":true,"doubt":true,"follow":{"target":"[sensitive]","count":1},"between_follows":true}', 1);
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records, labelled) OVERRIDING SYSTEM VALUE VALUES ('\xcaff1aaa59404152ab12c81467ce988d', '\xcaff1aaa59404152ab12c81467ce988d', 6, 1798562757900, NULL, NULL, 2, 3, 2, 'active', 'paused', '{}', '{"id":"paused","plan":"6f6645ffeb47bc6e6c575bc93668a8b97eff9bf52659abf3c866dea16c8e812f","seed":"78dff88011131baab70de3ef5783b8f6","created_at":1798562757900,"updated_at":1798562757911,"fingerprint":"e9a2e6d4de23302743c2cb2822fca0b3360d214d63a40757e44e5dc8e6439863","begun":true,"busy_steps":1,"priority":"low"}', 'step/mail	{"status":"active","started_at":1798562757901,"items":1,"unsettled":1,"work":{"admitted":1,"next":1},"busy":true}
item/6c6382bc5ec813784972f365beaad80e	{"token":"6c6382bc5ec813784972f365beaad80e","step":"mail","turn":"admitted","due_at":1798562757901,"hold":"paused/mail"}', 1);
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records, labelled) OVERRIDING SYSTEM VALUE VALUES ('\x28194cf6a202e5ed63f81d0117f73e65', '\x28194cf6a202e5ed63f81d0117f73e65', 7, 1798562757945, NULL, NULL, 2, 4, 2, 'active', 'holding', '{}', '{"id":"holding","plan":"e7b6ce3969cc2eaf67332b3aa3ff377a7af972569f7afb8f15e26fec6f8e945c","seed":"092535298e0d9d81567e8dca03b732da","created_at":1798562757945,"updated_at":1798562757960,"fingerprint":"4f5872d7124e275feb56df8664a5fd88b0a6f9ea62c4b6c9523180b612dd220a","begun":true,"busy_steps":1,"exclusive":true,"took_keys":true}', 'init	{"sku":1}
init/"sku"	["tea"]
exclusive	["tea"]
step/take	{"status":"active","started_at":1798562757960,"items":1,"unsettled":1,"work":{"admitted":1,"under_way":1,"next":1},"busy":true}
inputs/take	{"sku":"tea"}
item/b7980a5c2e4e306f53028c1d68dfd614	{"token":"b7980a5c2e4e306f53028c1d68dfd614","step":"take","status":"active","started_at":1798562757960,"turn":"admitted","due_at":1798566357960,"claim":"3ccc9d7800c2ef6c","sent":true}', 1);
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records, labelled) OVERRIDING SYSTEM VALUE VALUES ('\x45e9addf020b3a382af3c392b18bbd80', '\x45e9addf020b3a382af3c392b18bbd80', 8, 1798562757995, NULL, NULL, 2, 1, 2, 'active', 'queued', '{}', '{"id":"queued","plan":"e7b6ce3969cc2eaf67332b3aa3ff377a7af972569f7afb8f15e26fec6f8e945c","seed":"7f87b2c7a1b1f9f2074bd951999bef32","created_at":1798562757995,"updated_at":1798562757995,"fingerprint":"4f5872d7124e275feb56df8664a5fd88b0a6f9ea62c4b6c9523180b612dd220a","begun":true,"exclusive":true}', 'init	{"sku":1}
init/"sku"	["tea"]
exclusive	["tea"]', 1);
INSERT INTO public.keyed_value (id, version, key, next_sequence, updated_at, oldest_event_at, value) VALUES ('sold', 'e1684251d743741df13e2720f35ae9a0a7fb2c02ea6e5f41ec358f9d37cc6a9b', '\x746561', 1, 1798562757637, NULL, '2');
INSERT INTO public.label (name, "position") VALUES ('goal:charge', 1);
INSERT INTO public.label (name, "position") VALUES ('failed:charge', 1);
INSERT INTO public.label (name, "position") VALUES ('goal:take', 2);
INSERT INTO public.label (name, "position") VALUES ('goal:pay', 3);
INSERT INTO public.label (name, "position") VALUES ('goal:nap', 4);
INSERT INTO public.label (name, "position") VALUES ('tag:c54fa974dd6b7737b74ca1ee42cf88d8', 4);
INSERT INTO public.label (name, "position") VALUES ('goal:export', 5);
INSERT INTO public.label (name, "position") VALUES ('goal:mail', 6);
INSERT INTO public.label (name, "position") VALUES ('goal:take', 7);
INSERT INTO public.label (name, "position") VALUES ('goal:take', 8);
INSERT INTO public.metric (series, value) VALUES ('events flow_started', 8);
INSERT INTO public.metric (series, value) VALUES ('flows completed 0.05', 1);
INSERT INTO public.metric (series, value) VALUES ('flows completed ms', 38);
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
INSERT INTO public.pause (step) VALUES ('mail');
INSERT INTO public.plan (hash, format, body) VALUES ('0347ec651d5a448e40ac6f1b7c4a81658dde2c9013a1c602aea91c2be75a9e6a', 1, '{"goals":[["charge"]],"steps":{"charge":{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true},{"name":"order","role":"required","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}}},"attributes":{"amount":{"providers":["charge"],"consumers":[]},"order":{"providers":[],"consumers":["charge"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('e7b6ce3969cc2eaf67332b3aa3ff377a7af972569f7afb8f15e26fec6f8e945c', 2, '{"goals":[["take"]],"steps":{"take":{"id":"take","name":"take","type":"service","attributes":[{"name":"sku","role":"required"},{"name":"taken","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/take","mode":"async","timeout":3600000}},"work":{"max_retries":0}}},"attributes":{"sku":{"providers":[],"consumers":["take"]},"taken":{"providers":["take"],"consumers":[]}},"feeds":{"sold":{"feed":{"id":"sold","name":"sold","seed":"0","attributes":["taken"],"fold":{"language":"argyll","text":"feed + taken"},"key":"sku"},"sources":["take"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('41ca15648d93d26daeb0944ce58af8914d83e279a7e1d83609e87c241fce9876', 2, '{"goals":[["pay"]],"steps":{"approval":{"id":"approval","name":"approval","type":"wait","attributes":[{"name":"approved","role":"output"}],"wait":{"signal":"approval"}},"pay":{"id":"pay","name":"pay","type":"service","attributes":[{"name":"approved","role":"required"},{"name":"card","role":"required","sensitive":true}],"http":{"invoke":{"endpoint":"http://shop.invalid/pay"}},"work":{"max_retries":0}}},"attributes":{"approved":{"providers":["approval"],"consumers":["pay"]},"card":{"providers":[],"consumers":["pay"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}},"sensitive":{"names":["card"]}}');
INSERT INTO public.plan (hash, format, body) VALUES ('247d9d02afd2af8ff5098468ea069a6b86262ab310cbd62a826cdd1198c80492', 2, '{"goals":[["nap"]],"steps":{"nap":{"id":"nap","name":"nap","type":"wait","wait":{"duration":60000}}},"attributes":{},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('1a6d94350b3662a1b57227e99c18c137347777cbef649fdd64497c478adc6c3c', 2, '{"goals":[["export"]],"steps":{"export":{"id":"export","name":"export","type":"service","attributes":[{"name":"file","role":"output"}],"http":{"invoke":{"endpoint":"/export","response":{"language":"argyll","text":"case status {202: {follow: \"/job\", after: 60000, state: \"kept\"}, {outputs: {file: state}}}"}},"connection":"shop"},"work":{"max_retries":0}}},"attributes":{"file":{"providers":["export"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('6f6645ffeb47bc6e6c575bc93668a8b97eff9bf52659abf3c866dea16c8e812f', 1, '{"goals":[["mail"]],"steps":{"mail":{"id":"mail","name":"mail","type":"service","http":{"invoke":{"endpoint":"http://shop.invalid/mail"}},"work":{"max_retries":0}}},"attributes":{},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.schedule_tick (id, revision, last_tick, next_tick, error, last_flow, last_skipped) VALUES ('minutely', 2, 1798562759062, 1798562760000, NULL, NULL, NULL);
INSERT INTO public.signal (id, "position", name, key_digest, key, fingerprint, accepted_at, expires_at, status, endings, flow_id, step_id, types, content) OVERRIDING SYSTEM VALUE VALUES ('early', 1, 'approval', 'cae8c2df0693bf162706000500fcd1f4', '"later"', '!6c226237:p7fZc1arog7Ioo9yLA4YfVioWEQiGhWMM9kEM6N5VEB5fB1de92e9YInChvQLwFj8YGwsk0UosgM/PCmTARxm617dOCEnNzM4tXLxfBV+ME0+XhzkJUzx6HjIOA=', 1798562757439, 1798566357439, 'kept', 0, NULL, NULL, '{"approved":"string"}', '!6c226237:TLQHyoy+RaNXl9PMZkrC17d23URgOZTayPtCurH26SxDi8Y4p937C9yab8QBmlNOVR9wTpQd/K6EaE4=');
INSERT INTO public.trigger_filter (cause, trigger, tags, goals) VALUES ('flow_completed', 'tell', '{"\"told\""}', '{}');
INSERT INTO public.wait (flow, token, "position", name, key_digest, since, body) OVERRIDING SYSTEM VALUE VALUES ('\x3228ac5d32da296c039427a3cc313adc', 'a69e8ba8e57b341e6dc5f576617f6585', 1, 'approval', '1a9c8727c9609fb1f00f5c98336f1457', 1798562757672, '["waiting","approval","a69e8ba8e57b341e6dc5f576617f6585",["approval","waiting"],1798562757672,null,{}]');
SELECT pg_catalog.setval('public.flow_position_seq', 8, true);
SELECT pg_catalog.setval('public.signal_position_seq', 1, true);
SELECT pg_catalog.setval('public.wait_position_seq', 1, true);
ALTER TABLE ONLY public.attention
    ADD CONSTRAINT attention_pkey PRIMARY KEY (flow, token);
ALTER TABLE ONLY public.connection
    ADD CONSTRAINT connection_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.definition
    ADD CONSTRAINT definition_pkey PRIMARY KEY (kind, id);
ALTER TABLE ONLY public.due
    ADD CONSTRAINT due_pkey PRIMARY KEY (flow, name);
ALTER TABLE ONLY public.event
    ADD CONSTRAINT event_pkey PRIMARY KEY (aggregate, next_sequence);
ALTER TABLE ONLY public.exclusive
    ADD CONSTRAINT exclusive_pkey PRIMARY KEY (key_digest, "position");
ALTER TABLE ONLY public.feed_value
    ADD CONSTRAINT feed_value_pkey PRIMARY KEY (id, version);
ALTER TABLE ONLY public.firing
    ADD CONSTRAINT firing_pkey PRIMARY KEY (flow, sequence, trigger);
ALTER TABLE ONLY public.flow
    ADD CONSTRAINT flow_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.keyed_value
    ADD CONSTRAINT keyed_value_pkey PRIMARY KEY (id, version, key);
ALTER TABLE ONLY public.label
    ADD CONSTRAINT label_pkey PRIMARY KEY (name, "position");
ALTER TABLE ONLY public.memo
    ADD CONSTRAINT memo_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.metric
    ADD CONSTRAINT metric_pkey PRIMARY KEY (series);
ALTER TABLE ONLY public.migration
    ADD CONSTRAINT migration_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.node
    ADD CONSTRAINT node_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.pause
    ADD CONSTRAINT pause_pkey PRIMARY KEY (step);
ALTER TABLE ONLY public.plan
    ADD CONSTRAINT plan_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.record
    ADD CONSTRAINT record_pkey PRIMARY KEY (flow, name);
ALTER TABLE ONLY public.schedule_tick
    ADD CONSTRAINT schedule_tick_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.signal
    ADD CONSTRAINT signal_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.slot
    ADD CONSTRAINT slot_pkey PRIMARY KEY (step, number);
ALTER TABLE ONLY public.step_health
    ADD CONSTRAINT step_health_pkey PRIMARY KEY (node, step);
ALTER TABLE ONLY public.trigger_error
    ADD CONSTRAINT trigger_error_pkey PRIMARY KEY (trigger);
ALTER TABLE ONLY public.trigger_filter
    ADD CONSTRAINT trigger_filter_pkey PRIMARY KEY (cause, trigger);
ALTER TABLE ONLY public.wait
    ADD CONSTRAINT wait_pkey PRIMARY KEY (flow, token);
ALTER TABLE ONLY public.wait
    ADD CONSTRAINT wait_position_key UNIQUE ("position");
CREATE INDEX attention_by_root ON public.attention USING btree (root);
CREATE INDEX attention_in_order ON public.attention USING btree ("position");
CREATE UNIQUE INDEX catalog_has_one_row ON public.catalog USING btree ((true));
CREATE INDEX definition_by_revision ON public.definition USING btree (revision);
CREATE INDEX due_by_connection ON public.due USING btree (connection) WHERE (connection IS NOT NULL);
CREATE INDEX due_held ON public.due USING btree (hold, rank, at) WHERE (hold IS NOT NULL);
CREATE INDEX due_to_sweep ON public.due USING btree (pooled, sweep_at) WHERE (sweep_at IS NOT NULL);
CREATE INDEX exclusive_by_flow ON public.exclusive USING btree (flow);
CREATE UNIQUE INDEX exclusive_has_one_holder ON public.exclusive USING btree (key_digest) WHERE held;
CREATE INDEX firing_due ON public.firing USING btree (due_at);
CREATE INDEX flow_by_id ON public.flow USING btree (id) WHERE (key = root);
CREATE INDEX flow_by_start ON public.flow USING btree (created_at, status) WHERE (key = root);
CREATE INDEX flow_by_status ON public.flow USING btree (status, "position") WHERE (key = root);
CREATE INDEX flow_expiry ON public.flow USING btree (deactivated_at) WHERE ((key = root) AND (deactivated_at IS NOT NULL));
CREATE INDEX flow_family ON public.flow USING btree (root) WHERE (key <> root);
CREATE INDEX flow_in_order ON public.flow USING btree ("position", created_at, id) WHERE (key = root);
CREATE INDEX flow_unlabelled ON public.flow USING btree (key) WHERE ((key = root) AND ((labelled = 0) OR ((labelled = 1) AND (status <> 'active'::text))));
CREATE INDEX keyed_value_expiry ON public.keyed_value USING btree (oldest_event_at) WHERE (oldest_event_at IS NOT NULL);
CREATE INDEX label_by_flow ON public.label USING btree ("position");
CREATE INDEX memo_expiry ON public.memo USING btree (expires_at);
CREATE INDEX schedule_due ON public.schedule_tick USING btree (next_tick);
CREATE INDEX signal_by_user ON public.signal USING hash (flow_id);
CREATE INDEX signal_expiry ON public.signal USING btree (((status = 'kept'::text)), expires_at);
CREATE INDEX signal_kept ON public.signal USING btree (name, key_digest, "position") WHERE (status = 'kept'::text);
CREATE INDEX wait_by_key ON public.wait USING btree (key_digest, "position");
CREATE INDEX wait_by_name ON public.wait USING btree (name, "position");
ALTER TABLE ONLY public.step_health
    ADD CONSTRAINT step_health_node_fkey FOREIGN KEY (node) REFERENCES public.node(id) ON DELETE CASCADE;
