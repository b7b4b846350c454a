SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.catalog (
    revision bigint NOT NULL,
    updated_at bigint NOT NULL
);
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
CREATE TABLE public.feed_value (
    id text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL COLLATE pg_catalog."C",
    next_sequence bigint DEFAULT 0 NOT NULL,
    updated_at bigint NOT NULL,
    value text NOT NULL
)
WITH (fillfactor='50');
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
    records text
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
CREATE TABLE public.plan (
    hash text NOT NULL COLLATE pg_catalog."C",
    format smallint NOT NULL,
    body text NOT NULL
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
    error text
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
INSERT INTO public.catalog (revision, updated_at) VALUES (2, 1798290047587);
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'charge', 1, 1, '{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true},{"name":"order","role":"required","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'ship', 1, 1, '{"id":"ship","name":"ship","type":"service","attributes":[{"name":"amount","role":"required"}],"http":{"invoke":{"endpoint":"http://shop.invalid/ship"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'outer', 1, 1, '{"id":"outer","name":"outer","type":"flow","attributes":[{"name":"order","role":"required"}],"flow":{"goals":[["ship"]]}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'reserve', 1, 1, '{"id":"reserve","name":"reserve","type":"service","attributes":[{"name":"seat","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/reserve"},"compensate":{"endpoint":"http://shop.invalid/undo/reserve","mode":"async","timeout":3600000}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'refuse', 1, 1, '{"id":"refuse","name":"refuse","type":"script","attributes":[{"name":"seat","role":"required"}],"script":{"language":"argyll","text":"1 / 0"}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'pack', 1, 1, '{"id":"pack","name":"pack","type":"service","attributes":[{"name":"box","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/pack","mode":"async","timeout":3600000}},"work":{"max_retries":0,"max_concurrency":1}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'slow', 1, 1, '{"id":"slow","name":"slow","type":"service","attributes":[{"name":"late","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/slow","timeout":300}},"work":{"max_retries":1,"init_backoff":60000,"max_backoff":60000}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'line', 1, 1, '{"id":"line","name":"line","type":"service","attributes":[{"name":"m","role":"output"},{"name":"n","role":"required"}],"http":{"invoke":{"endpoint":"http://shop.invalid/line","mode":"async","timeout":3600000}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'lines', 1, 1, '{"id":"lines","name":"lines","type":"flow","attributes":[{"name":"m","role":"output"},{"name":"n","role":"required","for_each":true}],"flow":{"goals":[["line"]]}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'quote', 1, 1, '{"id":"quote","name":"quote","type":"service","attributes":[{"name":"price","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/quote"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'book', 1, 1, '{"id":"book","name":"book","type":"service","attributes":[{"name":"price","role":"required"},{"name":"ticket","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/book"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'report', 1, 1, '{"id":"report","name":"report","type":"script","script":{"language":"argyll","text":"1"}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('feed', 'takings', 1, 1, '{"id":"takings","name":"takings","seed":"0","attributes":["amount"],"fold":{"language":"argyll","text":"feed + amount"}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('schedule', 'minutely', 2, 1, '{"id":"minutely","cron":"* * * * *","flow":{"goals":[["report"]]}}', '{}');
INSERT INTO public.due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error) VALUES ('\x0d647ef273f8c9830a2766775b945f56', 'work/adf759cb59db187e2958929dd36904d7', 1798293645804, 1798293644304, 0, false, NULL, NULL, NULL);
INSERT INTO public.due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error) VALUES ('\x048757aaf2fcf8fdeeef4183da794f01', 'work/a8bf6b658376c94e57011f7dd67649b9', 1798290045857, NULL, 0, true, 'slot/pack/1', NULL, NULL);
INSERT INTO public.due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error) VALUES ('\x628d1c877dacd43e20308836915b6fb2', 'work/80ec0f33b958a33facc51d81986e3d7a', 1798290109739, 1798290108239, 0, true, NULL, NULL, NULL);
INSERT INTO public.due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error) VALUES ('\x20fc22f260b1c7e5d379fdbaaa7de2c7', 'work/e0b4c73c9cff2404ac74dd3c3ee87524', 1798293646368, 1798293644868, 0, false, NULL, NULL, NULL);
INSERT INTO public.due (flow, name, at, sweep_at, sweeps, pooled, hold, letter, error) VALUES ('\x7c7f63e3a93bbbd8e30ef3c070d52aeb', 'work/2061c1a67698642481cd9baf6f76f527', 1798293646439, 1798293644939, 0, false, NULL, NULL, NULL);
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 13, 1798290044272, 1, '[["step_registered",{"step":{"id":"charge","name":"charge","type":"service","tags":[],"attributes":{"amount":{"role":"output","type":"any","compensated":true},"order":{"role":"required","type":"any","compensated":true}},"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge","method":"POST","mode":"sync"},"compensate":{"endpoint":"http://shop.invalid/undo/charge","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"ship","name":"ship","type":"service","tags":[],"attributes":{"amount":{"role":"required","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/ship","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"outer","name":"outer","type":"flow","tags":[],"attributes":{"order":{"role":"required","type":"any"}},"handling":"standard","flow":{"goals":{"steps":["ship"]}}}}],["step_registered",{"step":{"id":"reserve","name":"reserve","type":"service","tags":[],"attributes":{"seat":{"role":"output","type":"any","compensated":true}},"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/reserve","method":"POST","mode":"sync"},"compensate":{"endpoint":"http://shop.invalid/undo/reserve","method":"POST","mode":"async","timeout":3600000}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"refuse","name":"refuse","type":"script","tags":[],"attributes":{"seat":{"role":"required","type":"any"}},"handling":"standard","script":{"language":"argyll","script":"1 / 0"}}}],["step_registered",{"step":{"id":"pack","name":"pack","type":"service","tags":[],"attributes":{"box":{"role":"output","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/pack","method":"POST","mode":"async","timeout":3600000}},"work_config":{"max_retries":0,"max_concurrency":1}}}],["step_registered",{"step":{"id":"slow","name":"slow","type":"service","tags":[],"attributes":{"late":{"role":"output","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/slow","method":"POST","mode":"sync","timeout":300}},"work_config":{"max_retries":1,"init_backoff":60000,"max_backoff":60000}}}],["step_registered",{"step":{"id":"line","name":"line","type":"service","tags":[],"attributes":{"m":{"role":"output","type":"any"},"n":{"role":"required","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/line","method":"POST","mode":"async","timeout":3600000}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"lines","name":"lines","type":"flow","tags":[],"attributes":{"m":{"role":"output","type":"any"},"n":{"role":"required","type":"any","required":{"for_each":true}}},"handling":"standard","flow":{"goals":{"steps":["line"]}}}}],["step_registered",{"step":{"id":"quote","name":"quote","type":"service","tags":[],"attributes":{"price":{"role":"output","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/quote","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"book","name":"book","type":"service","tags":[],"attributes":{"price":{"role":"required","type":"any"},"ticket":{"role":"output","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/book","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"report","name":"report","type":"script","tags":[],"attributes":{},"handling":"standard","script":{"language":"argyll","script":"1"}}}],["feed_registered",{"feed":{"id":"takings","name":"takings","value":"0","attributes":["amount"],"fold":{"language":"argyll","script":"feed + amount"}}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x7f5e4c6ffd61a7e4e5bc6a61c13c7721', 2, 1798290044346, 1, '[["flow_started",{"init":{"order":[{"text":"\u0000\u00e9","big":1180591620717411303424}]},"feeds":{},"tags":["\u0000\u00e9","old"]}],["step_started",{"step_id":"charge","inputs":{"order":{"text":"\u0000\u00e9","big":1180591620717411303424}}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x7f5e4c6ffd61a7e4e5bc6a61c13c7721', 3, 1798290044493, 1, '[["work_started",{"step_id":"charge","token":"42c14f5038e747e2c9de66bc98c10006"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x7f5e4c6ffd61a7e4e5bc6a61c13c7721', 8, 1798290044681, 1, '[["work_succeeded",{"step_id":"charge","token":"42c14f5038e747e2c9de66bc98c10006","outputs":{"amount":5}}],["attribute_set",{"step_id":"charge","key":"amount","value":5}],["step_completed",{"step_id":"charge","outputs":{"amount":5},"duration":335}],["flow_completed",{"result":{"amount":5}}],["flow_deactivated",{"status":"completed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x772ee41fd0af921aa4ae9df9da9014e3', 1, 1798290044681, 1, '[["feed_folded",{"feed_id":"takings","version":"c8ec25b0a4cdba460126bda0e695a5a757792b9ebd3d0575a44c0efed793f5a2","value":5}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x0da57fc9e8656059b2d3ac681eb7c69a', 2, 1798290045142, 1, '[["flow_started",{"init":{"order":[1]},"feeds":{},"tags":["old"]}],["step_started",{"step_id":"charge","inputs":{"order":1}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x0da57fc9e8656059b2d3ac681eb7c69a', 3, 1798290045147, 1, '[["work_started",{"step_id":"charge","token":"81d346d44365b982d445642246e7d8b4"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x0da57fc9e8656059b2d3ac681eb7c69a', 8, 1798290045176, 1, '[["work_succeeded",{"step_id":"charge","token":"81d346d44365b982d445642246e7d8b4","outputs":{"amount":5}}],["attribute_set",{"step_id":"charge","key":"amount","value":5}],["step_completed",{"step_id":"charge","outputs":{"amount":5},"duration":34}],["step_started",{"step_id":"ship","inputs":{"amount":5}}],["work_started",{"step_id":"ship","token":"b112e63475b4cf4afb170c637ae7dc36"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x0da57fc9e8656059b2d3ac681eb7c69a', 12, 1798290045197, 1, '[["work_failed",{"step_id":"ship","token":"b112e63475b4cf4afb170c637ae7dc36","error":"HTTP 422: it went wrong"}],["step_failed",{"step_id":"ship","error":"HTTP 422: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step ship failed: HTTP 422: it went wrong"}],["comp_started",{"step_id":"charge","token":"81d346d44365b982d445642246e7d8b4"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x0da57fc9e8656059b2d3ac681eb7c69a', 14, 1798290045207, 1, '[["comp_failed",{"step_id":"charge","token":"81d346d44365b982d445642246e7d8b4","error":"HTTP 422: no refunds today"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x772ee41fd0af921aa4ae9df9da9014e3', 2, 1798290045207, 1, '[["feed_folded",{"feed_id":"takings","version":"c8ec25b0a4cdba460126bda0e695a5a757792b9ebd3d0575a44c0efed793f5a2","value":10}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x3313cba0c6fc152fd5de5faee093c25f', 3, 1798290045278, 1, '[["flow_started",{"init":{"order":[2]},"feeds":{},"tags":[]}],["step_started",{"step_id":"outer","inputs":{"order":2}}],["work_started",{"step_id":"outer","token":"f6722e768d69cf1cb567805c01456429"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x5bf419a3856bbaafd122d2ce96d224fa', 3, 1798290045283, 1, '[["flow_started",{"init":{"order":[2]},"feeds":{},"tags":[]}],["step_started",{"step_id":"charge","inputs":{"order":2}}],["work_started",{"step_id":"charge","token":"5bfc85f1c150bf645b73fd436a56575c"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x5bf419a3856bbaafd122d2ce96d224fa', 8, 1798290045296, 1, '[["work_succeeded",{"step_id":"charge","token":"5bfc85f1c150bf645b73fd436a56575c","outputs":{"amount":5}}],["attribute_set",{"step_id":"charge","key":"amount","value":5}],["step_completed",{"step_id":"charge","outputs":{"amount":5},"duration":13}],["step_started",{"step_id":"ship","inputs":{"amount":5}}],["work_started",{"step_id":"ship","token":"4dcfee62eeda87847fc3d326634e9e88"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x5bf419a3856bbaafd122d2ce96d224fa', 12, 1798290045313, 1, '[["work_failed",{"step_id":"ship","token":"4dcfee62eeda87847fc3d326634e9e88","error":"HTTP 422: it went wrong"}],["step_failed",{"step_id":"ship","error":"HTTP 422: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step ship failed: HTTP 422: it went wrong"}],["comp_started",{"step_id":"charge","token":"5bfc85f1c150bf645b73fd436a56575c"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x3313cba0c6fc152fd5de5faee093c25f', 6, 1798290045336, 1, '[["work_failed",{"step_id":"outer","token":"f6722e768d69cf1cb567805c01456429","error":"step ship failed: HTTP 422: it went wrong"}],["step_failed",{"step_id":"outer","error":"step ship failed: HTTP 422: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step outer failed: step ship failed: HTTP 422: it went wrong"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x5bf419a3856bbaafd122d2ce96d224fa', 14, 1798290045335, 1, '[["comp_failed",{"step_id":"charge","token":"5bfc85f1c150bf645b73fd436a56575c","error":"HTTP 422: no refunds today"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x772ee41fd0af921aa4ae9df9da9014e3', 3, 1798290045335, 1, '[["feed_folded",{"feed_id":"takings","version":"c8ec25b0a4cdba460126bda0e695a5a757792b9ebd3d0575a44c0efed793f5a2","value":15}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x3313cba0c6fc152fd5de5faee093c25f', 7, 1798290045367, 1, '[["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xda56d26c66f4933d61bd7c10d33a8524', 2, 1798290045472, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"quote","inputs":{}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xda56d26c66f4933d61bd7c10d33a8524', 3, 1798290045481, 1, '[["work_started",{"step_id":"quote","token":"81eeaee769c69a6756542fa1ff79f41b"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xda56d26c66f4933d61bd7c10d33a8524', 8, 1798290045485, 1, '[["work_succeeded",{"step_id":"quote","token":"81eeaee769c69a6756542fa1ff79f41b","outputs":{"price":7}}],["attribute_set",{"step_id":"quote","key":"price","value":7}],["step_completed",{"step_id":"quote","outputs":{"price":7},"duration":13}],["step_started",{"step_id":"book","inputs":{"price":7}}],["work_started",{"step_id":"book","token":"8c15a84e56f7e25df26ccaa4a5e16dcd"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xda56d26c66f4933d61bd7c10d33a8524', 13, 1798290045503, 1, '[["work_not_completed",{"step_id":"book","token":"8c15a84e56f7e25df26ccaa4a5e16dcd","error":"HTTP 503: it went wrong"}],["work_failed",{"step_id":"book","token":"8c15a84e56f7e25df26ccaa4a5e16dcd","error":"HTTP 503: it went wrong"}],["step_failed",{"step_id":"book","error":"HTTP 503: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step book failed: HTTP 503: it went wrong"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x8f4c37f733ec83e16247ce71b49dc0a7', 6, 1798290045620, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"quote","inputs":{}}],["attribute_set",{"step_id":"quote","key":"price","value":7}],["step_completed",{"step_id":"quote","outputs":{"price":7},"duration":0}],["step_started",{"step_id":"book","inputs":{"price":7}}],["work_started",{"step_id":"book","token":"8c15a84e56f7e25df26ccaa4a5e16dcd"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x048757aaf2fcf8fdeeef4183da794f01', 2, 1798290045857, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"pack","inputs":{}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x8f4c37f733ec83e16247ce71b49dc0a7', 11, 1798290045634, 1, '[["work_not_completed",{"step_id":"book","token":"8c15a84e56f7e25df26ccaa4a5e16dcd","error":"HTTP 503: it went wrong"}],["work_failed",{"step_id":"book","token":"8c15a84e56f7e25df26ccaa4a5e16dcd","error":"HTTP 503: it went wrong"}],["step_failed",{"step_id":"book","error":"HTTP 503: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step book failed: HTTP 503: it went wrong"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x628d1c877dacd43e20308836915b6fb2', 3, 1798290045968, 1, '[["work_started",{"step_id":"slow","token":"80ec0f33b958a33facc51d81986e3d7a"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xc3957ff7cb3801816963aa5e302eddd3', 6, 1798290045705, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"quote","inputs":{}}],["attribute_set",{"step_id":"quote","key":"price","value":7}],["step_completed",{"step_id":"quote","outputs":{"price":7},"duration":0}],["step_started",{"step_id":"book","inputs":{"price":7}}],["work_started",{"step_id":"book","token":"6f61c47bb622472fddf7d0c2d86dfcc6"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x0d647ef273f8c9830a2766775b945f56', 3, 1798290045804, 1, '[["work_started",{"step_id":"pack","token":"adf759cb59db187e2958929dd36904d7"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xc3957ff7cb3801816963aa5e302eddd3', 11, 1798290045725, 1, '[["work_not_completed",{"step_id":"book","token":"6f61c47bb622472fddf7d0c2d86dfcc6","error":"HTTP 503: it went wrong"}],["work_failed",{"step_id":"book","token":"6f61c47bb622472fddf7d0c2d86dfcc6","error":"HTTP 503: it went wrong"}],["step_failed",{"step_id":"book","error":"HTTP 503: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step book failed: HTTP 503: it went wrong"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x0d647ef273f8c9830a2766775b945f56', 2, 1798290045777, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"pack","inputs":{}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x628d1c877dacd43e20308836915b6fb2', 5, 1798290046287, 1, '[["work_not_completed",{"step_id":"slow","token":"80ec0f33b958a33facc51d81986e3d7a","error":"the call to shop.invalid:80 timed out after 300 ms"}],["work_retry_scheduled",{"step_id":"slow","token":"80ec0f33b958a33facc51d81986e3d7a","retry_count":1,"next_retry_at":"2026-12-26T13:01:49.739Z"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x7c7f63e3a93bbbd8e30ef3c070d52aeb', 3, 1798290046425, 1, '[["work_started",{"step_id":"reserve","token":"2061c1a67698642481cd9baf6f76f527"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x048757aaf2fcf8fdeeef4183da794f01', 3, 1798290045874, 1, '[["dispatch_deferred",{"step_id":"pack","token":"a8bf6b658376c94e57011f7dd67649b9","reason":"slot"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x628d1c877dacd43e20308836915b6fb2', 2, 1798290045940, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"slow","inputs":{}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x7c7f63e3a93bbbd8e30ef3c070d52aeb', 2, 1798290046398, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"reserve","inputs":{}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x7c7f63e3a93bbbd8e30ef3c070d52aeb', 12, 1798290046439, 1, '[["work_succeeded",{"step_id":"reserve","token":"2061c1a67698642481cd9baf6f76f527","outputs":{"seat":"9A"}}],["attribute_set",{"step_id":"reserve","key":"seat","value":"9A"}],["step_completed",{"step_id":"reserve","outputs":{"seat":"9A"},"duration":41}],["step_started",{"step_id":"refuse","inputs":{"seat":"9A"}}],["work_started",{"step_id":"refuse","token":"8ab9c60cada60ff558ad92541eda34df"}],["work_failed",{"step_id":"refuse","token":"8ab9c60cada60ff558ad92541eda34df","error":"script: line 1, column 3: arithmetic error: division by zero"}],["step_failed",{"step_id":"refuse","error":"script: line 1, column 3: arithmetic error: division by zero","unsatisfied":[]}],["flow_failed",{"error":"step refuse failed: script: line 1, column 3: arithmetic error: division by zero"}],["comp_started",{"step_id":"reserve","token":"2061c1a67698642481cd9baf6f76f527"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x8ddfe41d7f7f45340f8451cda5944805', 3, 1798290046340, 1, '[["flow_started",{"init":{"n":[[1,2]]},"feeds":{},"tags":[]}],["step_started",{"step_id":"lines","inputs":{"n":[1,2]}}],["work_started",{"step_id":"lines","token":"2ef452a56e3f252b90638d75212a7277"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x20fc22f260b1c7e5d379fdbaaa7de2c7', 3, 1798290046368, 1, '[["flow_started",{"init":{"n":[1]},"feeds":{},"tags":[]}],["step_started",{"step_id":"line","inputs":{"n":1}}],["work_started",{"step_id":"line","token":"e0b4c73c9cff2404ac74dd3c3ee87524"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 14, 1798290047587, 1, '[["schedule_registered",{"schedule":{"id":"minutely","cron":"* * * * *","timezone":"UTC","flow":{"goals":{"steps":["report"]}},"paused":false}}]]');
INSERT INTO public.feed_value (id, version, next_sequence, updated_at, value) VALUES ('takings', 'c8ec25b0a4cdba460126bda0e695a5a757792b9ebd3d0575a44c0efed793f5a2', 3, 1798290045335, '15');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x7f5e4c6ffd61a7e4e5bc6a61c13c7721', '\x7f5e4c6ffd61a7e4e5bc6a61c13c7721', 1, 1798290044343, 1798290044681, NULL, 3, 8, 1, 'completed', 'done', '{395b5bf63557e3c92d0870aa8817d558,7d4ce5421bfc70fa03d2bdeb7028e13a}', '{"id":"done","plan":"aa504608024683856981c6ea2bac2561efa54400ed27a1e79d9f3c052e8002b2","seed":"ebb682ca7b9b5b8cc848e6ac8e6630fa","created_at":1798290044343,"updated_at":1798290044681,"fingerprint":"156fb712415f72e1a936359fa7fedda46d722a697c0f723fa841c702b7c65de6","tags":["\u0000\u00e9","old"],"begun":true,"status":"completed","completed_at":1798290044681,"deactivated_at":1798290044681,"goals_done":1,"goals_met":true,"ended_steps":1}', 'init	{"order":1}
init/"order"	[{"text":"\u0000\u00e9","big":1180591620717411303424}]
step/charge	{"status":"completed","started_at":1798290044346,"ended_at":1798290044681,"order":1,"items":1,"output_bytes":12,"work":{"next":1},"standing":1}
inputs/charge	{"order":{"text":"\u0000\u00e9","big":1180591620717411303424}}
item/42c14f5038e747e2c9de66bc98c10006	{"token":"42c14f5038e747e2c9de66bc98c10006","step":"charge","status":"succeeded","started_at":1798290044493,"completed_at":1798290044681,"outputs":{"amount":5},"sent":true}
outputs/charge	{"amount":5}
supply/"amount"	{"steps":["charge"],"ended":1}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x0da57fc9e8656059b2d3ac681eb7c69a', '\x0da57fc9e8656059b2d3ac681eb7c69a', 2, 1798290045140, 1798290045207, NULL, 5, 14, 1, 'failed', 'stuck', '{7d4ce5421bfc70fa03d2bdeb7028e13a}', '{"id":"stuck","plan":"528e073a207e339788313278c0ca0ee12660f991992173b13bd88c48f540301a","seed":"e5207208c3b4b659c24fb771d4907bfd","created_at":1798290045140,"updated_at":1798290045207,"fingerprint":"192dc4086657e3c74b62d0e2b82ab04f8ab6022b513f87a9d75212b0168600d8","tags":["old"],"begun":true,"status":"failed","error":"step ship failed: HTTP 422: it went wrong","completed_at":1798290045197,"deactivated_at":1798290045207,"ended_steps":2,"undo_error":"step charge could not be undone: HTTP 422: no refunds today"}', 'init	{"order":1}
init/"order"	[1]
step/charge	{"status":"completed","started_at":1798290045142,"ended_at":1798290045176,"order":1,"items":1,"output_bytes":12,"work":{"next":1},"doomed":true,"undo":{"next":1}}
inputs/charge	{"order":1}
item/81d346d44365b982d445642246e7d8b4	{"token":"81d346d44365b982d445642246e7d8b4","step":"charge","status":"compensate_failed","started_at":1798290045147,"completed_at":1798290045176,"outputs":{"amount":5},"error":"HTTP 422: no refunds today","sent":true,"undo_sent":true}
outputs/charge	{"amount":5}
supply/"amount"	{"steps":["charge"],"ended":1}
step/ship	{"status":"failed","started_at":1798290045176,"ended_at":1798290045197,"order":2,"error":"HTTP 422: it went wrong","cause":"ship","items":1,"work":{"next":1}}
inputs/ship	{"amount":5}
item/b112e63475b4cf4afb170c637ae7dc36	{"token":"b112e63475b4cf4afb170c637ae7dc36","step":"ship","status":"failed","started_at":1798290045176,"completed_at":1798290045197,"error":"HTTP 422: it went wrong","sent":true}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x3313cba0c6fc152fd5de5faee093c25f', '\x3313cba0c6fc152fd5de5faee093c25f', 3, 1798290045277, 1798290045367, NULL, 3, 7, 1, 'failed', 'stuck-child', '{}', '{"id":"stuck-child","plan":"2d57e7ce07bbf58504d81df4c36334b112d3de38d0a99a72b992237c2d818729","seed":"5213f4157cb4600cd5e69f9d1afe4008","created_at":1798290045277,"updated_at":1798290045367,"fingerprint":"367c18ba4edb32b0f8e6b0e50431562883a40606f5a7bb5ce049d9ada383bdfe","begun":true,"status":"failed","error":"step outer failed: step ship failed: HTTP 422: it went wrong","completed_at":1798290045336,"deactivated_at":1798290045367,"ended_steps":1}', 'init	{"order":1}
init/"order"	[2]
step/outer	{"status":"failed","started_at":1798290045278,"ended_at":1798290045336,"order":1,"error":"step ship failed: HTTP 422: it went wrong","cause":"outer","items":1,"work":{"next":1},"doomed":true,"undo":{"next":1}}
inputs/outer	{"order":2}
item/f6722e768d69cf1cb567805c01456429	{"token":"f6722e768d69cf1cb567805c01456429","step":"outer","status":"failed","started_at":1798290045278,"completed_at":1798290045336,"error":"step ship failed: HTTP 422: it went wrong","sent":true,"child":"deactivated"}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x5bf419a3856bbaafd122d2ce96d224fa', '\x3313cba0c6fc152fd5de5faee093c25f', 4, 1798290045278, 1798290045335, NULL, 5, 14, 1, 'failed', 'stuck-child:outer:f6722e768d69cf1cb567805c01456429', '{}', '{"id":"stuck-child:outer:f6722e768d69cf1cb567805c01456429","plan":"528e073a207e339788313278c0ca0ee12660f991992173b13bd88c48f540301a","seed":"7c0b9613268e2f094c7af22e0a3eba2f","created_at":1798290045278,"updated_at":1798290045335,"parent":{"flow_id":"stuck-child","step_id":"outer","token":"f6722e768d69cf1cb567805c01456429"},"begun":true,"status":"failed","error":"step ship failed: HTTP 422: it went wrong","completed_at":1798290045313,"deactivated_at":1798290045335,"ended_steps":2,"reported":"deactivated","undo_error":"step charge could not be undone: HTTP 422: no refunds today"}', 'init	{"order":1}
init/"order"	[2]
step/charge	{"status":"completed","started_at":1798290045283,"ended_at":1798290045296,"order":1,"items":1,"output_bytes":12,"work":{"next":1},"doomed":true,"undo":{"next":1}}
inputs/charge	{"order":2}
item/5bfc85f1c150bf645b73fd436a56575c	{"token":"5bfc85f1c150bf645b73fd436a56575c","step":"charge","status":"compensate_failed","started_at":1798290045283,"completed_at":1798290045296,"outputs":{"amount":5},"error":"HTTP 422: no refunds today","sent":true,"undo_sent":true}
outputs/charge	{"amount":5}
supply/"amount"	{"steps":["charge"],"ended":1}
step/ship	{"status":"failed","started_at":1798290045296,"ended_at":1798290045313,"order":2,"error":"HTTP 422: it went wrong","cause":"ship","items":1,"work":{"next":1}}
inputs/ship	{"amount":5}
item/4dcfee62eeda87847fc3d326634e9e88	{"token":"4dcfee62eeda87847fc3d326634e9e88","step":"ship","status":"failed","started_at":1798290045296,"completed_at":1798290045313,"error":"HTTP 422: it went wrong","sent":true}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\xda56d26c66f4933d61bd7c10d33a8524', '\xda56d26c66f4933d61bd7c10d33a8524', 5, 1798290045470, 1798290045503, NULL, 6, 13, 1, 'failed', 'twice', '{}', '{"id":"twice","plan":"b485afcfcd1eba09003d1849a8e0406211bcc4baf1ffa6743af3e78734f057ee","seed":"13f3c0310864364c99dbdfb1eaf29731","created_at":1798290045470,"updated_at":1798290045503,"fingerprint":"bd99eb9967d4945b3a1171cb5555a7fbd3b900d86bdd27730526939760a1d449","begun":true,"status":"failed","error":"step book failed: HTTP 503: it went wrong","completed_at":1798290045503,"deactivated_at":1798290045503,"ended_steps":2}', 'step/quote	{"status":"completed","started_at":1798290045472,"ended_at":1798290045485,"order":1,"items":1,"output_bytes":11,"work":{"next":1},"standing":1}
item/81eeaee769c69a6756542fa1ff79f41b	{"token":"81eeaee769c69a6756542fa1ff79f41b","step":"quote","status":"succeeded","started_at":1798290045481,"completed_at":1798290045485,"outputs":{"price":7},"sent":true}
outputs/quote	{"price":7}
supply/"price"	{"steps":["quote"],"ended":1}
step/book	{"status":"failed","started_at":1798290045485,"ended_at":1798290045503,"order":2,"error":"HTTP 503: it went wrong","cause":"book","items":1,"work":{"next":1}}
inputs/book	{"price":7}
item/8c15a84e56f7e25df26ccaa4a5e16dcd	{"token":"8c15a84e56f7e25df26ccaa4a5e16dcd","step":"book","status":"failed","started_at":1798290045485,"completed_at":1798290045503,"error":"HTTP 503: it went wrong","sent":true,"unanswered":true,"heir":"twice-a"}
supply/"ticket"	{"steps":[],"ended":1}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x8f4c37f733ec83e16247ce71b49dc0a7', '\x8f4c37f733ec83e16247ce71b49dc0a7', 6, 1798290045586, 1798290045634, NULL, 3, 11, 1, 'failed', 'twice-a', '{}', '{"id":"twice-a","plan":"b485afcfcd1eba09003d1849a8e0406211bcc4baf1ffa6743af3e78734f057ee","seed":"c9360fecd377600f7077a25a8b895fef","created_at":1798290045586,"updated_at":1798290045634,"fingerprint":"bd99eb9967d4945b3a1171cb5555a7fbd3b900d86bdd27730526939760a1d449","retry_of":"twice","begun":true,"status":"failed","error":"step book failed: HTTP 503: it went wrong","completed_at":1798290045634,"deactivated_at":1798290045634,"ended_steps":2}', 'legacy/book	{"tokens":{"decde781fadea591f8b7609f3357bcd9183d4aa31436cfd13e9360687c77c2e8":[]}}
legacy/quote	{}
step/quote	{"status":"completed","started_at":1798290045620,"ended_at":1798290045620,"order":1,"carried":true}
step/book	{"status":"failed","started_at":1798290045620,"ended_at":1798290045634,"order":2,"error":"HTTP 503: it went wrong","cause":"book","items":1,"work":{"next":1}}
outputs/quote	{"price":7}
supply/"price"	{"steps":["quote"],"ended":1}
inputs/book	{"price":7}
item/8c15a84e56f7e25df26ccaa4a5e16dcd	{"token":"8c15a84e56f7e25df26ccaa4a5e16dcd","step":"book","status":"failed","started_at":1798290045620,"completed_at":1798290045634,"error":"HTTP 503: it went wrong","sent":true,"unanswered":true}
tokens/book	{"0":"8c15a84e56f7e25df26ccaa4a5e16dcd"}
supply/"ticket"	{"steps":[],"ended":1}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x0d647ef273f8c9830a2766775b945f56', '\x0d647ef273f8c9830a2766775b945f56', 8, 1798290045776, NULL, NULL, 2, 3, 1, 'active', 'awaiting', '{}', '{"id":"awaiting","plan":"496a9a0015a9ce9e3375d68765a3411e6b8796fbf4502a7ac364c785b66e9c57","seed":"3fe39bc96912b1a991e6921aac386a60","created_at":1798290045776,"updated_at":1798290045804,"fingerprint":"ee1515853abafc957794c6551d856d7a61d7ae4bd8e8aa20a4c75a40ed34b6b0","begun":true,"busy_steps":1}', 'step/pack	{"status":"active","started_at":1798290045777,"items":1,"unsettled":1,"work":{"admitted":1,"under_way":1,"next":1},"busy":true}
item/adf759cb59db187e2958929dd36904d7	{"token":"adf759cb59db187e2958929dd36904d7","step":"pack","status":"active","started_at":1798290045804,"turn":"admitted","due_at":1798293645804,"slot":0,"claim":"f3034075e326f7f1","sent":true}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\xc3957ff7cb3801816963aa5e302eddd3', '\xc3957ff7cb3801816963aa5e302eddd3', 7, 1798290045661, 1798290045725, NULL, 3, 11, 1, 'failed', 'twice-b', '{}', '{"id":"twice-b","plan":"b485afcfcd1eba09003d1849a8e0406211bcc4baf1ffa6743af3e78734f057ee","seed":"97624c8760ade246dc2d4df653ed4e46","created_at":1798290045661,"updated_at":1798290045725,"fingerprint":"bd99eb9967d4945b3a1171cb5555a7fbd3b900d86bdd27730526939760a1d449","retry_of":"twice","begun":true,"status":"failed","error":"step book failed: HTTP 503: it went wrong","completed_at":1798290045725,"deactivated_at":1798290045725,"ended_steps":2}', 'legacy/quote	{}
step/quote	{"status":"completed","started_at":1798290045705,"ended_at":1798290045705,"order":1,"carried":true}
step/book	{"status":"failed","started_at":1798290045705,"ended_at":1798290045725,"order":2,"error":"HTTP 503: it went wrong","cause":"book","items":1,"work":{"next":1}}
outputs/quote	{"price":7}
supply/"price"	{"steps":["quote"],"ended":1}
inputs/book	{"price":7}
item/6f61c47bb622472fddf7d0c2d86dfcc6	{"token":"6f61c47bb622472fddf7d0c2d86dfcc6","step":"book","status":"failed","started_at":1798290045705,"completed_at":1798290045725,"error":"HTTP 503: it went wrong","sent":true,"unanswered":true}
supply/"ticket"	{"steps":[],"ended":1}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x048757aaf2fcf8fdeeef4183da794f01', '\x048757aaf2fcf8fdeeef4183da794f01', 9, 1798290045857, NULL, NULL, 2, 3, 1, 'active', 'held', '{}', '{"id":"held","plan":"496a9a0015a9ce9e3375d68765a3411e6b8796fbf4502a7ac364c785b66e9c57","seed":"92918c741eec4c13c9a7c92ffa03440c","created_at":1798290045857,"updated_at":1798290045874,"fingerprint":"ee1515853abafc957794c6551d856d7a61d7ae4bd8e8aa20a4c75a40ed34b6b0","begun":true,"busy_steps":1}', 'step/pack	{"status":"active","started_at":1798290045857,"items":1,"unsettled":1,"work":{"admitted":1,"next":1},"busy":true}
item/a8bf6b658376c94e57011f7dd67649b9	{"token":"a8bf6b658376c94e57011f7dd67649b9","step":"pack","turn":"admitted","due_at":1798290045857,"hold":"slot/pack/1"}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x628d1c877dacd43e20308836915b6fb2', '\x628d1c877dacd43e20308836915b6fb2', 10, 1798290045936, NULL, NULL, 3, 5, 1, 'active', 'timed-out', '{}', '{"id":"timed-out","plan":"079d8ca5b92717b39a9782cb4164143e76afc00e042522217bb8240e196ebeb2","seed":"963aaa678a23a80b818625299b44db19","created_at":1798290045936,"updated_at":1798290046287,"fingerprint":"62a53fa9ecd09bb4a56b8ecd5f4807a4169aa84b660b71fc116c8e4f1653e664","begun":true,"busy_steps":1}', 'step/slow	{"status":"active","started_at":1798290045940,"items":1,"unsettled":1,"work":{"next":1},"busy":true}
item/80ec0f33b958a33facc51d81986e3d7a	{"token":"80ec0f33b958a33facc51d81986e3d7a","step":"slow","status":"not_completed","started_at":1798290045968,"error":"the call to shop.invalid:80 timed out after 300 ms","due_at":1798290109739,"retries":1,"sent":true}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x7c7f63e3a93bbbd8e30ef3c070d52aeb', '\x7c7f63e3a93bbbd8e30ef3c070d52aeb', 13, 1798290046397, NULL, NULL, 3, 12, 1, 'active', 'undoing', '{}', '{"id":"undoing","plan":"b2ce3cc1e528f62d710dccb265a938ca4be3f645036f43da15515b116593b09d","seed":"e8681b67c904089bbdc3fa59f9d11637","created_at":1798290046397,"updated_at":1798290046439,"fingerprint":"def43cd73479344a43ac6d8655b9e6af3a00ca45a0459bb0fb3796abcf1a7a02","begun":true,"status":"failed","error":"step refuse failed: script: line 1, column 3: arithmetic error: division by zero","completed_at":1798290046439,"ended_steps":2,"busy_steps":1}', 'step/reserve	{"status":"completed","started_at":1798290046398,"ended_at":1798290046439,"order":1,"items":1,"output_bytes":13,"work":{"next":1},"busy":true,"doomed":true,"standing":1,"undo":{"admitted":1,"under_way":1,"next":1},"blocking":true}
item/2061c1a67698642481cd9baf6f76f527	{"token":"2061c1a67698642481cd9baf6f76f527","step":"reserve","status":"compensating","started_at":1798290046425,"completed_at":1798290046439,"outputs":{"seat":"9A"},"turn":"admitted","due_at":1798293646439,"claim":"03b1fa007cc73690","sent":true,"undo_sent":true}
outputs/reserve	{"seat":"9A"}
supply/"seat"	{"steps":["reserve"],"ended":1}
step/refuse	{"status":"failed","started_at":1798290046439,"ended_at":1798290046439,"order":2,"error":"script: line 1, column 3: arithmetic error: division by zero","cause":"refuse","items":1,"work":{"next":1}}
inputs/refuse	{"seat":"9A"}
item/8ab9c60cada60ff558ad92541eda34df	{"token":"8ab9c60cada60ff558ad92541eda34df","step":"refuse","status":"failed","started_at":1798290046439,"completed_at":1798290046439,"error":"script: line 1, column 3: arithmetic error: division by zero","sent":true}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x8ddfe41d7f7f45340f8451cda5944805', '\x8ddfe41d7f7f45340f8451cda5944805', 11, 1798290046337, NULL, NULL, 1, 3, 1, 'active', 'parent', '{}', '{"id":"parent","plan":"70e5a1598f2ef801ec3c2c6b0d98d6ee62d7dc82626c52b787e4f522e18de940","seed":"1c420222fc9cc180a2cc85677f803504","created_at":1798290046337,"updated_at":1798290046340,"fingerprint":"0e1f3204a97912bec5127b53798895eed147fd9cfb1e301f8854fe260f1215d0","begun":true,"busy_steps":1,"live_children":1}', 'init	{"n":1}
init/"n"	[[1,2]]
step/lines	{"status":"active","started_at":1798290046340,"items":2,"unsettled":2,"restless":1,"work":{"admitted":1,"under_way":1,"next":1},"busy":true}
each/lines	{"n":[1,2]}
item/2ef452a56e3f252b90638d75212a7277	{"token":"2ef452a56e3f252b90638d75212a7277","step":"lines","elements":{"n":1},"status":"active","started_at":1798290046340,"turn":"admitted","sent":true,"child":"running"}
item/46156e5226e14bd59a5b0dda358bad0f	{"token":"46156e5226e14bd59a5b0dda358bad0f","step":"lines","place":1,"elements":{"n":2}}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x20fc22f260b1c7e5d379fdbaaa7de2c7', '\x8ddfe41d7f7f45340f8451cda5944805', 12, 1798290046340, NULL, NULL, 2, 3, 1, 'active', 'parent:lines:2ef452a56e3f252b90638d75212a7277', '{}', '{"id":"parent:lines:2ef452a56e3f252b90638d75212a7277","plan":"ce062efa89be259c3b010fe90212bb2551928c78c505a4977a720f7431e71a77","seed":"018b60c35c884009df0c45caaa0d1223","created_at":1798290046340,"updated_at":1798290046368,"parent":{"flow_id":"parent","step_id":"lines","token":"2ef452a56e3f252b90638d75212a7277"},"begun":true,"busy_steps":1}', 'init	{"n":1}
init/"n"	[1]
step/line	{"status":"active","started_at":1798290046368,"items":1,"unsettled":1,"work":{"admitted":1,"under_way":1,"next":1},"busy":true}
inputs/line	{"n":1}
item/e0b4c73c9cff2404ac74dd3c3ee87524	{"token":"e0b4c73c9cff2404ac74dd3c3ee87524","step":"line","status":"active","started_at":1798290046368,"turn":"admitted","due_at":1798293646368,"claim":"6790663540d6be08","sent":true}');
INSERT INTO public.metric (series, value) VALUES ('attempts compensate failed 0.005', 2);
INSERT INTO public.metric (series, value) VALUES ('attempts compensate failed ms', 6);
INSERT INTO public.metric (series, value) VALUES ('attempts invoke succeeded 0.01', 1);
INSERT INTO public.metric (series, value) VALUES ('flows completed 0.5', 1);
INSERT INTO public.metric (series, value) VALUES ('flows completed ms', 338);
INSERT INTO public.metric (series, value) VALUES ('events flow_started', 13);
INSERT INTO public.metric (series, value) VALUES ('attempts compensate accepted 0.005', 1);
INSERT INTO public.metric (series, value) VALUES ('attempts compensate accepted ms', 1);
INSERT INTO public.metric (series, value) VALUES ('attempts invoke accepted 0.005', 1);
INSERT INTO public.metric (series, value) VALUES ('attempts invoke accepted 0.025', 1);
INSERT INTO public.metric (series, value) VALUES ('attempts invoke accepted ms', 15);
INSERT INTO public.metric (series, value) VALUES ('attempts invoke failed 0.005', 5);
INSERT INTO public.metric (series, value) VALUES ('attempts invoke failed 0.5', 1);
INSERT INTO public.metric (series, value) VALUES ('attempts invoke failed ms', 310);
INSERT INTO public.metric (series, value) VALUES ('attempts invoke succeeded 0.005', 4);
INSERT INTO public.metric (series, value) VALUES ('attempts invoke succeeded ms', 16);
INSERT INTO public.metric (series, value) VALUES ('events comp_failed', 2);
INSERT INTO public.metric (series, value) VALUES ('flows failed 0.05', 4);
INSERT INTO public.metric (series, value) VALUES ('flows failed 0.1', 3);
INSERT INTO public.metric (series, value) VALUES ('flows failed ms', 338);
INSERT INTO public.migration (name) VALUES ('0001_initial.sql');
INSERT INTO public.plan (hash, format, body) VALUES ('aa504608024683856981c6ea2bac2561efa54400ed27a1e79d9f3c052e8002b2', 1, '{"goals":[["charge"]],"steps":{"charge":{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true},{"name":"order","role":"required","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}}},"attributes":{"amount":{"providers":["charge"],"consumers":[]},"order":{"providers":[],"consumers":["charge"]}},"feeds":{"takings":{"feed":{"id":"takings","name":"takings","seed":"0","attributes":["amount"],"fold":{"language":"argyll","text":"feed + amount"}},"sources":["charge"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('528e073a207e339788313278c0ca0ee12660f991992173b13bd88c48f540301a', 1, '{"goals":[["ship"]],"steps":{"charge":{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true},{"name":"order","role":"required","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}},"ship":{"id":"ship","name":"ship","type":"service","attributes":[{"name":"amount","role":"required"}],"http":{"invoke":{"endpoint":"http://shop.invalid/ship"}},"work":{"max_retries":0}}},"attributes":{"amount":{"providers":["charge"],"consumers":["ship"]},"order":{"providers":[],"consumers":["charge"]}},"feeds":{"takings":{"feed":{"id":"takings","name":"takings","seed":"0","attributes":["amount"],"fold":{"language":"argyll","text":"feed + amount"}},"sources":["charge"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('2d57e7ce07bbf58504d81df4c36334b112d3de38d0a99a72b992237c2d818729', 1, '{"goals":[["outer"]],"steps":{"outer":{"id":"outer","name":"outer","type":"flow","attributes":[{"name":"order","role":"required"}],"flow":{"goals":[["ship"]]}}},"attributes":{"order":{"providers":[],"consumers":["outer"]}},"children":{"outer":{"goals":[["ship"]],"steps":{"charge":{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true},{"name":"order","role":"required","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}},"ship":{"id":"ship","name":"ship","type":"service","attributes":[{"name":"amount","role":"required"}],"http":{"invoke":{"endpoint":"http://shop.invalid/ship"}},"work":{"max_retries":0}}},"attributes":{"amount":{"providers":["charge"],"consumers":["ship"]},"order":{"providers":[],"consumers":["charge"]}},"feeds":{"takings":{"feed":{"id":"takings","name":"takings","seed":"0","attributes":["amount"],"fold":{"language":"argyll","text":"feed + amount"}},"sources":["charge"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('b485afcfcd1eba09003d1849a8e0406211bcc4baf1ffa6743af3e78734f057ee', 1, '{"goals":[["book"]],"steps":{"book":{"id":"book","name":"book","type":"service","attributes":[{"name":"price","role":"required"},{"name":"ticket","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/book"}},"work":{"max_retries":0}},"quote":{"id":"quote","name":"quote","type":"service","attributes":[{"name":"price","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/quote"}},"work":{"max_retries":0}}},"attributes":{"price":{"providers":["quote"],"consumers":["book"]},"ticket":{"providers":["book"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('496a9a0015a9ce9e3375d68765a3411e6b8796fbf4502a7ac364c785b66e9c57', 1, '{"goals":[["pack"]],"steps":{"pack":{"id":"pack","name":"pack","type":"service","attributes":[{"name":"box","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/pack","mode":"async","timeout":3600000}},"work":{"max_retries":0,"max_concurrency":1}}},"attributes":{"box":{"providers":["pack"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('079d8ca5b92717b39a9782cb4164143e76afc00e042522217bb8240e196ebeb2', 1, '{"goals":[["slow"]],"steps":{"slow":{"id":"slow","name":"slow","type":"service","attributes":[{"name":"late","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/slow","timeout":300}},"work":{"max_retries":1,"init_backoff":60000,"max_backoff":60000}}},"attributes":{"late":{"providers":["slow"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('70e5a1598f2ef801ec3c2c6b0d98d6ee62d7dc82626c52b787e4f522e18de940', 1, '{"goals":[["lines"]],"steps":{"lines":{"id":"lines","name":"lines","type":"flow","attributes":[{"name":"m","role":"output"},{"name":"n","role":"required","for_each":true}],"flow":{"goals":[["line"]]}}},"attributes":{"m":{"providers":["lines"],"consumers":[]},"n":{"providers":[],"consumers":["lines"]}},"children":{"lines":{"goals":[["line"]],"steps":{"line":{"id":"line","name":"line","type":"service","attributes":[{"name":"m","role":"output"},{"name":"n","role":"required"}],"http":{"invoke":{"endpoint":"http://shop.invalid/line","mode":"async","timeout":3600000}},"work":{"max_retries":0}}},"attributes":{"m":{"providers":["line"],"consumers":[]},"n":{"providers":[],"consumers":["line"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('ce062efa89be259c3b010fe90212bb2551928c78c505a4977a720f7431e71a77', 1, '{"goals":[["line"]],"steps":{"line":{"id":"line","name":"line","type":"service","attributes":[{"name":"m","role":"output"},{"name":"n","role":"required"}],"http":{"invoke":{"endpoint":"http://shop.invalid/line","mode":"async","timeout":3600000}},"work":{"max_retries":0}}},"attributes":{"m":{"providers":["line"],"consumers":[]},"n":{"providers":[],"consumers":["line"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('b2ce3cc1e528f62d710dccb265a938ca4be3f645036f43da15515b116593b09d', 1, '{"goals":[["refuse"]],"steps":{"refuse":{"id":"refuse","name":"refuse","type":"script","attributes":[{"name":"seat","role":"required"}],"script":{"language":"argyll","text":"1 / 0"}},"reserve":{"id":"reserve","name":"reserve","type":"service","attributes":[{"name":"seat","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/reserve"},"compensate":{"endpoint":"http://shop.invalid/undo/reserve","mode":"async","timeout":3600000}},"work":{"max_retries":0}}},"attributes":{"seat":{"providers":["reserve"],"consumers":["refuse"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.schedule_tick (id, revision, last_tick, next_tick, error) VALUES ('minutely', 2, 1798290047587, 1798290060000, NULL);
INSERT INTO public.slot (step, number) VALUES ('pack', 0);
SELECT pg_catalog.setval('public.flow_position_seq', 13, true);
ALTER TABLE ONLY public.definition
    ADD CONSTRAINT definition_pkey PRIMARY KEY (kind, id);
ALTER TABLE ONLY public.due
    ADD CONSTRAINT due_pkey PRIMARY KEY (flow, name);
ALTER TABLE ONLY public.event
    ADD CONSTRAINT event_pkey PRIMARY KEY (aggregate, next_sequence);
ALTER TABLE ONLY public.feed_value
    ADD CONSTRAINT feed_value_pkey PRIMARY KEY (id, version);
ALTER TABLE ONLY public.flow
    ADD CONSTRAINT flow_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.memo
    ADD CONSTRAINT memo_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.metric
    ADD CONSTRAINT metric_pkey PRIMARY KEY (series);
ALTER TABLE ONLY public.migration
    ADD CONSTRAINT migration_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.node
    ADD CONSTRAINT node_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.plan
    ADD CONSTRAINT plan_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.record
    ADD CONSTRAINT record_pkey PRIMARY KEY (flow, name);
ALTER TABLE ONLY public.schedule_tick
    ADD CONSTRAINT schedule_tick_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.slot
    ADD CONSTRAINT slot_pkey PRIMARY KEY (step, number);
ALTER TABLE ONLY public.step_health
    ADD CONSTRAINT step_health_pkey PRIMARY KEY (node, step);
CREATE UNIQUE INDEX catalog_has_one_row ON public.catalog USING btree ((true));
CREATE INDEX definition_by_revision ON public.definition USING btree (revision);
CREATE INDEX due_held ON public.due USING btree (hold, at) WHERE (hold IS NOT NULL);
CREATE INDEX due_to_sweep ON public.due USING btree (pooled, sweep_at) WHERE (sweep_at IS NOT NULL);
CREATE INDEX flow_by_id ON public.flow USING btree (id) WHERE (key = root);
CREATE INDEX flow_by_status ON public.flow USING btree (status, "position") WHERE (key = root);
CREATE INDEX flow_by_tag ON public.flow USING gin (tags) WHERE ((key = root) AND (tags <> '{}'::text[]));
CREATE INDEX flow_expiry ON public.flow USING btree (deactivated_at) WHERE ((key = root) AND (deactivated_at IS NOT NULL));
CREATE INDEX flow_family ON public.flow USING btree (root) WHERE (key <> root);
CREATE INDEX flow_newest ON public.flow USING btree ("position") WHERE (key = root);
CREATE INDEX memo_expiry ON public.memo USING btree (expires_at);
CREATE INDEX schedule_due ON public.schedule_tick USING btree (next_tick);
ALTER TABLE ONLY public.step_health
    ADD CONSTRAINT step_health_node_fkey FOREIGN KEY (node) REFERENCES public.node(id) ON DELETE CASCADE;
