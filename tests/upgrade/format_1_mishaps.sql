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
INSERT INTO public.catalog (revision, updated_at) VALUES (2, 1798718099564);
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'charge', 1, 1, '{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'outer', 1, 1, '{"id":"outer","name":"outer","type":"flow","flow":{"goals":[["charge"]]}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'cash', 1, 1, '{"id":"cash","name":"cash","type":"service","http":{"invoke":{"endpoint":"http://shop.invalid/cash"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'pack', 1, 1, '{"id":"pack","name":"pack","type":"service","attributes":[{"name":"box","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/pack","mode":"async","timeout":3600000}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'wide', 1, 1, '{"id":"wide","name":"wide","type":"service","attributes":[{"name":"m","role":"output","compensated":true},{"name":"n","role":"required","compensated":true,"for_each":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/wide"},"compensate":{"endpoint":"http://shop.invalid/undo/wide"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'hold', 1, 1, '{"id":"hold","name":"hold","type":"service","attributes":[{"name":"seat","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/hold"},"compensate":{"endpoint":"http://shop.invalid/undo/hold"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'book', 1, 1, '{"id":"book","name":"book","type":"service","attributes":[{"name":"seat","role":"required"}],"http":{"invoke":{"endpoint":"http://shop.invalid/book"}},"work":{"max_retries":0}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('step', 'report', 1, 1, '{"id":"report","name":"report","type":"script","script":{"language":"argyll","text":"1"}}', '{}');
INSERT INTO public.definition (kind, id, revision, format, body, memberships) VALUES ('schedule', 'yearly', 2, 1, '{"id":"yearly","cron":"0 0 1 7 *","flow":{"goals":[["report"]]}}', '{}');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 8, 1798718098919, 1, '[["step_registered",{"step":{"id":"charge","name":"charge","type":"service","tags":[],"attributes":{"amount":{"role":"output","type":"any","compensated":true}},"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge","method":"POST","mode":"sync"},"compensate":{"endpoint":"http://shop.invalid/undo/charge","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"outer","name":"outer","type":"flow","tags":[],"attributes":{},"handling":"standard","flow":{"goals":{"steps":["charge"]}}}}],["step_registered",{"step":{"id":"cash","name":"cash","type":"service","tags":[],"attributes":{},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/cash","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"pack","name":"pack","type":"service","tags":[],"attributes":{"box":{"role":"output","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/pack","method":"POST","mode":"async","timeout":3600000}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"wide","name":"wide","type":"service","tags":[],"attributes":{"m":{"role":"output","type":"any","compensated":true},"n":{"role":"required","type":"any","compensated":true,"required":{"for_each":true}}},"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/wide","method":"POST","mode":"sync"},"compensate":{"endpoint":"http://shop.invalid/undo/wide","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"hold","name":"hold","type":"service","tags":[],"attributes":{"seat":{"role":"output","type":"any","compensated":true}},"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/hold","method":"POST","mode":"sync"},"compensate":{"endpoint":"http://shop.invalid/undo/hold","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"book","name":"book","type":"service","tags":[],"attributes":{"seat":{"role":"required","type":"any"}},"handling":"standard","http":{"invoke":{"endpoint":"http://shop.invalid/book","method":"POST","mode":"sync"}},"work_config":{"max_retries":0}}}],["step_registered",{"step":{"id":"report","name":"report","type":"script","tags":[],"attributes":{},"handling":"standard","script":{"language":"argyll","script":"1"}}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xc88eaa2c777744986efe94228fc04077', 2, 1798718098948, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"charge","inputs":{}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xc88eaa2c777744986efe94228fc04077', 3, 1798718098984, 1, '[["work_started",{"step_id":"charge","token":"a6511e489a6f91e5ae25cb2d353a5afc"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xc88eaa2c777744986efe94228fc04077', 8, 1798718098997, 1, '[["work_not_completed",{"step_id":"charge","token":"a6511e489a6f91e5ae25cb2d353a5afc","error":"HTTP 502: it went wrong"}],["work_failed",{"step_id":"charge","token":"a6511e489a6f91e5ae25cb2d353a5afc","error":"HTTP 502: it went wrong"}],["step_failed",{"step_id":"charge","error":"HTTP 502: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step charge failed: HTTP 502: it went wrong"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xd9f931d84aa22bbb27c0a8b202009914', 3, 1798718099041, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"outer","inputs":{}}],["work_started",{"step_id":"outer","token":"d139fd267b0082fe3a14c4bde68f1b37"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x56cd88c2f087d862ba3f386ffdcff3fd', 3, 1798718099057, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"charge","inputs":{}}],["work_started",{"step_id":"charge","token":"15b5cd61c9d7bbb78fbfe854f20997e8"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x56cd88c2f087d862ba3f386ffdcff3fd', 8, 1798718099065, 1, '[["work_not_completed",{"step_id":"charge","token":"15b5cd61c9d7bbb78fbfe854f20997e8","error":"HTTP 502: it went wrong"}],["work_failed",{"step_id":"charge","token":"15b5cd61c9d7bbb78fbfe854f20997e8","error":"HTTP 502: it went wrong"}],["step_failed",{"step_id":"charge","error":"HTTP 502: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step charge failed: HTTP 502: it went wrong"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xd9f931d84aa22bbb27c0a8b202009914', 7, 1798718099079, 1, '[["work_failed",{"step_id":"outer","token":"d139fd267b0082fe3a14c4bde68f1b37","error":"step charge failed: HTTP 502: it went wrong"}],["step_failed",{"step_id":"outer","error":"step charge failed: HTTP 502: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step outer failed: step charge failed: HTTP 502: it went wrong"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 2, 1798718099124, 1, '[["flow_started",{"init":{"n":[[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39]]},"feeds":{},"tags":[]}],["step_started",{"step_id":"wide","inputs":{"n":[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39]}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 3, 1798718099142, 1, '[["work_started",{"step_id":"wide","token":"5752a2b8d137ca13dd8eada9403e24b8"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 47, 1798718099149, 1, '[["work_not_completed",{"step_id":"wide","token":"5752a2b8d137ca13dd8eada9403e24b8","error":"HTTP 504: it went wrong"}],["work_failed",{"step_id":"wide","token":"5752a2b8d137ca13dd8eada9403e24b8","error":"HTTP 504: it went wrong"}],["work_failed",{"step_id":"wide","token":"19af6c877fc170b23f48eb7b7a1c3ac6","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"ea9b54061cd7631e036a1de4112da282","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"8187570febb1ac89a714b75ed72a3b15","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"2e314677779de2a7bdd940d5fbf5d5f4","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"1914912ee3bbc6e158fa1cabd9891641","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"c86ff263f1beffae1905f8bd5ea27085","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"fb649477a266bdb2b59ab3289ccae055","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"6637ab6c5cbc873360e6e458cae31b7f","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"bf5af840596ba2cb38d729ed81c3255e","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"6bd8c8f243325f08ce6bfb1060fc48fe","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"29ebc133925eb797974a3708167517d6","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"3cdedec9db3e0da8f7de9ca2f07184fa","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"437cdc519bf212c2aee9650965f6f2df","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"0d86fe91bfa820940f3aab916bcda25e","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"c672ccaec2a468081b443b41d7e06332","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"d9734a5ae0d1fafd96f90a0b9720e6fe","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"e0206433d2f69cb220abb9b6a235773d","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"ee4c1e08340456802692926b978a4cb6","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"0e5ffc72bf62109286ebd956c8b963fb","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"9288b85c4830a63baad0328379e2a0f3","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"2077f17b53b7b1b2a54adc5cb0e5d7b7","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"d799169b3d20aee75c81fdc273e9063b","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"690cbd642a9d3df4b0eb943580df59ec","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"0558905699e27c83c7b49aa4d721233a","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"ef7ddf13c9c74a1a065e8fc2cf92ae1f","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"2818b8d86632b049ef092a00e9dcf66c","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"61f68c0abb3b4dcc98fbf91f314480e4","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"00037271ed308d7bca0564fd476219a8","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"a44a247de605c5b855fbddfa34e324ba","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"27f63e468f5c9e556b24dd3f957992eb","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"4251e60878d8c500c3934eb160abd276","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"c228f3cc35e9a4593459cf74b7b322f2","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"308e6154c2fa1b8812bcf9219b3b09e5","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"1765e40e07f1c71fb0b81afc689402e0","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"73ff2825c41adb85410e8a2cbcd46b4a","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"a30f82da5c80814bb1ea2e1ac42fd513","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"c8ac03e0f5f4352960d2b80cfb26fea2","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"db5f8de9b21883838bc96087d1883c27","error":"not called because the step failed"}],["work_failed",{"step_id":"wide","token":"f512b834fa41551f1ee73063e57a5d65","error":"not called because the step failed"}],["step_failed",{"step_id":"wide","error":"HTTP 504: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step wide failed: HTTP 504: it went wrong"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x6a64e2fb332287f7641f261951a6be33', 2, 1798718099180, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"charge","inputs":{}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x6a64e2fb332287f7641f261951a6be33', 3, 1798718099191, 1, '[["work_started",{"step_id":"charge","token":"14ce93cd63700b9de7cda23bf60a319a"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x6a64e2fb332287f7641f261951a6be33', 8, 1798718099195, 1, '[["work_not_completed",{"step_id":"charge","token":"14ce93cd63700b9de7cda23bf60a319a","error":"HTTP 502: it went wrong"}],["work_failed",{"step_id":"charge","token":"14ce93cd63700b9de7cda23bf60a319a","error":"HTTP 502: it went wrong"}],["step_failed",{"step_id":"charge","error":"HTTP 502: it went wrong","unsatisfied":[]}],["step_started",{"step_id":"cash","inputs":{}}],["work_started",{"step_id":"cash","token":"d69b9ce394246f7770fe2d602e0b759a"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x6a64e2fb332287f7641f261951a6be33', 12, 1798718099200, 1, '[["work_succeeded",{"step_id":"cash","token":"d69b9ce394246f7770fe2d602e0b759a","outputs":{}}],["step_completed",{"step_id":"cash","outputs":{},"duration":5}],["flow_completed",{"result":{}}],["flow_deactivated",{"status":"completed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x6a7671a5ec39eb9de6f1ff88f7b7bd83', 2, 1798718099229, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"pack","inputs":{}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x6a7671a5ec39eb9de6f1ff88f7b7bd83', 3, 1798718099236, 1, '[["work_started",{"step_id":"pack","token":"1ec7595de7f7f1ed1400ff660d0a975b"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x6a7671a5ec39eb9de6f1ff88f7b7bd83', 4, 1798718099256, 1, '[["flow_failed",{"error":"cancelled: not wanted"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x6a7671a5ec39eb9de6f1ff88f7b7bd83', 8, 1798718099265, 1, '[["work_succeeded",{"step_id":"pack","token":"1ec7595de7f7f1ed1400ff660d0a975b","outputs":{"box":1}}],["attribute_set",{"step_id":"pack","key":"box","value":1}],["step_completed",{"step_id":"pack","outputs":{"box":1},"duration":36}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x5b80be92f9852f205120e55845f9a3e2', 2, 1798718099287, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"hold","inputs":{}}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x5b80be92f9852f205120e55845f9a3e2', 3, 1798718099297, 1, '[["work_started",{"step_id":"hold","token":"d5acc83fb36191237f4728c40226fd5a"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x5b80be92f9852f205120e55845f9a3e2', 14, 1798718099323, 1, '[["comp_failed",{"step_id":"hold","token":"d5acc83fb36191237f4728c40226fd5a","error":"HTTP 422: it went wrong"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x5b80be92f9852f205120e55845f9a3e2', 8, 1798718099302, 1, '[["work_succeeded",{"step_id":"hold","token":"d5acc83fb36191237f4728c40226fd5a","outputs":{"seat":"9A"}}],["attribute_set",{"step_id":"hold","key":"seat","value":"9A"}],["step_completed",{"step_id":"hold","outputs":{"seat":"9A"},"duration":15}],["step_started",{"step_id":"book","inputs":{"seat":"9A"}}],["work_started",{"step_id":"book","token":"4f23d3a8d41ca05425f98d08b7833a6a"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x5b80be92f9852f205120e55845f9a3e2', 12, 1798718099315, 1, '[["work_failed",{"step_id":"book","token":"4f23d3a8d41ca05425f98d08b7833a6a","error":"HTTP 422: cancelled: by the airline"}],["step_failed",{"step_id":"book","error":"HTTP 422: cancelled: by the airline","unsatisfied":[]}],["flow_failed",{"error":"step book failed: HTTP 422: cancelled: by the airline"}],["comp_started",{"step_id":"hold","token":"d5acc83fb36191237f4728c40226fd5a"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x4f108db8ead8479062fcf2335b326d12', 6, 1798718099430, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"hold","inputs":{}}],["attribute_set",{"step_id":"hold","key":"seat","value":"9A"}],["step_completed",{"step_id":"hold","outputs":{"seat":"9A"},"duration":0}],["step_started",{"step_id":"book","inputs":{"seat":"9A"}}],["work_started",{"step_id":"book","token":"7bd36871085122f75582b5bcbe03a119"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xdbaf3342c575a95c0cbfa05924b19107', 6, 1798718099480, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"hold","inputs":{}}],["attribute_set",{"step_id":"hold","key":"seat","value":"9A"}],["step_completed",{"step_id":"hold","outputs":{"seat":"9A"},"duration":0}],["step_started",{"step_id":"book","inputs":{"seat":"9A"}}],["work_started",{"step_id":"book","token":"bd23c666340cf46e4389b4b5c364fff3"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x8c154c2c5703b5a3a41014059fc875c2', 6, 1798718099373, 1, '[["flow_started",{"init":{},"feeds":{},"tags":[]}],["step_started",{"step_id":"hold","inputs":{}}],["attribute_set",{"step_id":"hold","key":"seat","value":"9A"}],["step_completed",{"step_id":"hold","outputs":{"seat":"9A"},"duration":0}],["step_started",{"step_id":"book","inputs":{"seat":"9A"}}],["work_started",{"step_id":"book","token":"93c61dd48035a8f9cc35491e9b467737"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x4f108db8ead8479062fcf2335b326d12', 10, 1798718099438, 1, '[["work_succeeded",{"step_id":"book","token":"7bd36871085122f75582b5bcbe03a119","outputs":{}}],["step_completed",{"step_id":"book","outputs":{},"duration":8}],["flow_completed",{"result":{}}],["flow_deactivated",{"status":"completed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\x8c154c2c5703b5a3a41014059fc875c2', 10, 1798718099383, 1, '[["work_failed",{"step_id":"book","token":"93c61dd48035a8f9cc35491e9b467737","error":"HTTP 422: it went wrong"}],["step_failed",{"step_id":"book","error":"HTTP 422: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step book failed: HTTP 422: it went wrong"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xdbaf3342c575a95c0cbfa05924b19107', 10, 1798718099487, 1, '[["work_failed",{"step_id":"book","token":"bd23c666340cf46e4389b4b5c364fff3","error":"HTTP 422: it went wrong"}],["step_failed",{"step_id":"book","error":"HTTP 422: it went wrong","unsatisfied":[]}],["flow_failed",{"error":"step book failed: HTTP 422: it went wrong"}],["flow_deactivated",{"status":"failed"}]]');
INSERT INTO public.event (aggregate, next_sequence, at, format, body) VALUES ('\xa104a46b6d50b65d8da0bbbf762b80ed', 9, 1798718099564, 1, '[["schedule_registered",{"schedule":{"id":"yearly","cron":"0 0 1 7 *","timezone":"UTC","flow":{"goals":{"steps":["report"]}},"paused":false}}]]');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\xd9f931d84aa22bbb27c0a8b202009914', '\xd9f931d84aa22bbb27c0a8b202009914', 2, 1798718099040, 1798718099079, NULL, 2, 7, 1, 'failed', 'child-in-doubt', '{}', '{"id":"child-in-doubt","plan":"ad8bd37f3cae79a0679b963079c36a32efba2e5baafcd55bbebc65485b8c25b8","seed":"d02605403846f0260f8730d704d5adf6","created_at":1798718099040,"updated_at":1798718099079,"fingerprint":"344264916209ac93a48d055012a596accf697040f7f76258709afab9721b4ecf","begun":true,"status":"failed","error":"step outer failed: step charge failed: HTTP 502: it went wrong","completed_at":1798718099079,"deactivated_at":1798718099079,"ended_steps":1}', 'step/outer	{"status":"failed","started_at":1798718099041,"ended_at":1798718099079,"order":1,"error":"step charge failed: HTTP 502: it went wrong","cause":"outer","items":1,"work":{"next":1},"doomed":true,"undo":{"next":1}}
item/d139fd267b0082fe3a14c4bde68f1b37	{"token":"d139fd267b0082fe3a14c4bde68f1b37","step":"outer","status":"failed","started_at":1798718099041,"completed_at":1798718099079,"error":"step charge failed: HTTP 502: it went wrong","sent":true,"child":"deactivated"}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\xc88eaa2c777744986efe94228fc04077', '\xc88eaa2c777744986efe94228fc04077', 1, 1798718098945, 1798718098997, NULL, 3, 8, 1, 'failed', 'in-doubt', '{}', '{"id":"in-doubt","plan":"e4961cea77b2dfd2a1a2f2d52a5729fcdf75298e2c61b7a71b752ae49912b15f","seed":"c1827864631ce1b0e4cebc59fea54218","created_at":1798718098945,"updated_at":1798718098997,"fingerprint":"40574046bff422e10ce6e1c04bcd13656efbf5f4a9f1525a7aab19a953ad6e5e","begun":true,"status":"failed","error":"step charge failed: HTTP 502: it went wrong","completed_at":1798718098997,"deactivated_at":1798718098997,"ended_steps":1}', 'step/charge	{"status":"failed","started_at":1798718098948,"ended_at":1798718098997,"order":1,"error":"HTTP 502: it went wrong","cause":"charge","items":1,"work":{"next":1},"doomed":true,"undo":{"next":1}}
item/a6511e489a6f91e5ae25cb2d353a5afc	{"token":"a6511e489a6f91e5ae25cb2d353a5afc","step":"charge","status":"failed","started_at":1798718098984,"completed_at":1798718098997,"error":"HTTP 502: it went wrong","sent":true,"unanswered":true}
supply/"amount"	{"steps":[],"ended":1}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x56cd88c2f087d862ba3f386ffdcff3fd', '\xd9f931d84aa22bbb27c0a8b202009914', 3, 1798718099041, 1798718099065, NULL, 3, 8, 1, 'failed', 'child-in-doubt:outer:d139fd267b0082fe3a14c4bde68f1b37', '{}', '{"id":"child-in-doubt:outer:d139fd267b0082fe3a14c4bde68f1b37","plan":"e4961cea77b2dfd2a1a2f2d52a5729fcdf75298e2c61b7a71b752ae49912b15f","seed":"4938e32b316f5762269b6c7b418cd60a","created_at":1798718099041,"updated_at":1798718099065,"parent":{"flow_id":"child-in-doubt","step_id":"outer","token":"d139fd267b0082fe3a14c4bde68f1b37"},"begun":true,"status":"failed","error":"step charge failed: HTTP 502: it went wrong","completed_at":1798718099065,"deactivated_at":1798718099065,"ended_steps":1,"reported":"deactivated"}', 'step/charge	{"status":"failed","started_at":1798718099057,"ended_at":1798718099065,"order":1,"error":"HTTP 502: it went wrong","cause":"charge","items":1,"work":{"next":1},"doomed":true,"undo":{"next":1}}
item/15b5cd61c9d7bbb78fbfe854f20997e8	{"token":"15b5cd61c9d7bbb78fbfe854f20997e8","step":"charge","status":"failed","started_at":1798718099057,"completed_at":1798718099065,"error":"HTTP 502: it went wrong","sent":true,"unanswered":true}
supply/"amount"	{"steps":[],"ended":1}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x8c154c2c5703b5a3a41014059fc875c2', '\x8c154c2c5703b5a3a41014059fc875c2', 8, 1798718099361, 1798718099383, NULL, 4, 10, 1, 'failed', 'tree-a', '{}', '{"id":"tree-a","plan":"4eb286d2af775e66ae03f7d4e2e80e60a174b6c0b319788f24f0c15fabba1038","seed":"54ffb480b9cc87e76b660a4ac27f4784","created_at":1798718099361,"updated_at":1798718099383,"fingerprint":"bd99eb9967d4945b3a1171cb5555a7fbd3b900d86bdd27730526939760a1d449","retry_of":"tree","begun":true,"status":"failed","error":"step book failed: HTTP 422: it went wrong","completed_at":1798718099383,"deactivated_at":1798718099383,"ended_steps":2}', 'legacy/hold	{"heir":"tree-a-won"}
step/hold	{"status":"completed","started_at":1798718099373,"ended_at":1798718099373,"order":1,"carried":true}
step/book	{"status":"failed","started_at":1798718099373,"ended_at":1798718099383,"order":2,"error":"HTTP 422: it went wrong","cause":"book","items":1,"work":{"next":1}}
outputs/hold	{"seat":"9A"}
supply/"seat"	{"steps":["hold"],"ended":1}
inputs/book	{"seat":"9A"}
item/93c61dd48035a8f9cc35491e9b467737	{"token":"93c61dd48035a8f9cc35491e9b467737","step":"book","status":"failed","started_at":1798718099373,"completed_at":1798718099383,"error":"HTTP 422: it went wrong","sent":true}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x4f108db8ead8479062fcf2335b326d12', '\x4f108db8ead8479062fcf2335b326d12', 9, 1798718099418, 1798718099438, NULL, 3, 10, 1, 'completed', 'tree-a-won', '{}', '{"id":"tree-a-won","plan":"4eb286d2af775e66ae03f7d4e2e80e60a174b6c0b319788f24f0c15fabba1038","seed":"79f941e9942c8b493dc701278e497f0e","created_at":1798718099418,"updated_at":1798718099438,"fingerprint":"bd99eb9967d4945b3a1171cb5555a7fbd3b900d86bdd27730526939760a1d449","retry_of":"tree-a","begun":true,"status":"completed","completed_at":1798718099438,"deactivated_at":1798718099438,"goals_done":1,"goals_met":true,"ended_steps":2}', 'legacy/hold	{}
step/hold	{"status":"completed","started_at":1798718099430,"ended_at":1798718099430,"order":1,"carried":true}
step/book	{"status":"completed","started_at":1798718099430,"ended_at":1798718099438,"order":2,"items":1,"output_bytes":2,"work":{"next":1},"standing":1}
outputs/hold	{"seat":"9A"}
supply/"seat"	{"steps":["hold"],"ended":1}
inputs/book	{"seat":"9A"}
item/7bd36871085122f75582b5bcbe03a119	{"token":"7bd36871085122f75582b5bcbe03a119","step":"book","status":"succeeded","started_at":1798718099430,"completed_at":1798718099438,"outputs":{},"sent":true}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x6a7671a5ec39eb9de6f1ff88f7b7bd83', '\x6a7671a5ec39eb9de6f1ff88f7b7bd83', 6, 1798718099228, 1798718099265, NULL, 4, 8, 1, 'failed', 'cancelled', '{}', '{"id":"cancelled","plan":"46967d026a73d23d33ee5c57b3e98e83ac5755b3eeadc44f16dc8a44f92e01cd","seed":"77361fa7c572f17ed9e6b84afe41b576","created_at":1798718099228,"updated_at":1798718099265,"fingerprint":"ee1515853abafc957794c6551d856d7a61d7ae4bd8e8aa20a4c75a40ed34b6b0","begun":true,"status":"failed","error":"cancelled: not wanted","cancelled":true,"completed_at":1798718099256,"deactivated_at":1798718099265,"ended_steps":1,"children_aborted":true}', 'step/pack	{"status":"completed","started_at":1798718099229,"ended_at":1798718099265,"order":1,"items":1,"output_bytes":9,"work":{"next":1},"standing":1}
item/1ec7595de7f7f1ed1400ff660d0a975b	{"token":"1ec7595de7f7f1ed1400ff660d0a975b","step":"pack","status":"succeeded","started_at":1798718099236,"completed_at":1798718099265,"outputs":{"box":1},"sent":true}
outputs/pack	{"box":1}
supply/"box"	{"steps":["pack"],"ended":1}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x6a64e2fb332287f7641f261951a6be33', '\x6a64e2fb332287f7641f261951a6be33', 5, 1798718099179, 1798718099200, NULL, 4, 12, 1, 'completed', 'fell-back', '{}', '{"id":"fell-back","plan":"ca5b8e30d3d973dd1f6f48d83c38724fb2134f55b7b758b86c65b7a2c7e3be05","seed":"c2fd14ff455da5971b61ae7515aaa258","created_at":1798718099179,"updated_at":1798718099200,"fingerprint":"c022082885b8a464a09df8ba067293456598d50261a99db84bc34230ab64b311","begun":true,"status":"completed","completed_at":1798718099200,"deactivated_at":1798718099200,"goal_set":1,"goals_done":1,"goals_met":true,"ended_steps":2}', 'step/charge	{"status":"failed","started_at":1798718099180,"ended_at":1798718099195,"order":1,"error":"HTTP 502: it went wrong","cause":"charge","items":1,"work":{"next":1},"doomed":true,"undo":{"next":1}}
item/14ce93cd63700b9de7cda23bf60a319a	{"token":"14ce93cd63700b9de7cda23bf60a319a","step":"charge","status":"failed","started_at":1798718099191,"completed_at":1798718099195,"error":"HTTP 502: it went wrong","sent":true,"unanswered":true}
supply/"amount"	{"steps":[],"ended":1}
step/cash	{"status":"completed","started_at":1798718099195,"ended_at":1798718099200,"order":2,"items":1,"output_bytes":2,"work":{"next":1},"standing":1}
item/d69b9ce394246f7770fe2d602e0b759a	{"token":"d69b9ce394246f7770fe2d602e0b759a","step":"cash","status":"succeeded","started_at":1798718099195,"completed_at":1798718099200,"outputs":{},"sent":true}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x02b740ecf21d6b1466f131110b4d4276', '\x02b740ecf21d6b1466f131110b4d4276', 4, 1798718099124, 1798718099149, NULL, 3, 47, 1, 'failed', 'wide', '{}', '{"id":"wide","plan":"b5dab2c8c5f37c51e7e397a0f9c7d2f49c27137e15f2c65ccb6265a37baec58f","seed":"3027ad468da43d31bcd6d16f0e380c49","created_at":1798718099124,"updated_at":1798718099149,"fingerprint":"5e09ddcb28d1b77b028621719891034df1d125a7f6cce1dd8a88eb8a7f232d97","begun":true,"status":"failed","error":"step wide failed: HTTP 504: it went wrong","completed_at":1798718099149,"deactivated_at":1798718099149,"ended_steps":1}', NULL);
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\x5b80be92f9852f205120e55845f9a3e2', '\x5b80be92f9852f205120e55845f9a3e2', 7, 1798718099286, 1798718099323, NULL, 7, 14, 1, 'failed', 'tree', '{}', '{"id":"tree","plan":"4eb286d2af775e66ae03f7d4e2e80e60a174b6c0b319788f24f0c15fabba1038","seed":"9a3a69d59bb6f1f2f5929517d01d354a","created_at":1798718099286,"updated_at":1798718099323,"fingerprint":"bd99eb9967d4945b3a1171cb5555a7fbd3b900d86bdd27730526939760a1d449","begun":true,"status":"failed","error":"step book failed: HTTP 422: cancelled: by the airline","completed_at":1798718099315,"deactivated_at":1798718099323,"ended_steps":2,"undo_error":"step hold could not be undone: HTTP 422: it went wrong"}', 'step/hold	{"status":"completed","started_at":1798718099287,"ended_at":1798718099302,"order":1,"items":1,"output_bytes":13,"work":{"next":1},"doomed":true,"undo":{"next":1}}
item/d5acc83fb36191237f4728c40226fd5a	{"token":"d5acc83fb36191237f4728c40226fd5a","step":"hold","status":"compensate_failed","started_at":1798718099297,"completed_at":1798718099302,"outputs":{"seat":"9A"},"error":"HTTP 422: it went wrong","sent":true,"undo_sent":true}
outputs/hold	{"seat":"9A"}
supply/"seat"	{"steps":["hold"],"ended":1}
step/book	{"status":"failed","started_at":1798718099302,"ended_at":1798718099315,"order":2,"error":"HTTP 422: cancelled: by the airline","cause":"book","items":1,"work":{"next":1}}
inputs/book	{"seat":"9A"}
item/4f23d3a8d41ca05425f98d08b7833a6a	{"token":"4f23d3a8d41ca05425f98d08b7833a6a","step":"book","status":"failed","started_at":1798718099302,"completed_at":1798718099315,"error":"HTTP 422: cancelled: by the airline","sent":true}');
INSERT INTO public.flow (key, root, "position", created_at, deactivated_at, reserved_until, version, next_sequence, format, status, id, tags, head, records) OVERRIDING SYSTEM VALUE VALUES ('\xdbaf3342c575a95c0cbfa05924b19107', '\xdbaf3342c575a95c0cbfa05924b19107', 10, 1798718099467, 1798718099487, NULL, 3, 10, 1, 'failed', 'tree-b', '{}', '{"id":"tree-b","plan":"4eb286d2af775e66ae03f7d4e2e80e60a174b6c0b319788f24f0c15fabba1038","seed":"0c476da530bc055b2af34fe689d4ff2f","created_at":1798718099467,"updated_at":1798718099487,"fingerprint":"bd99eb9967d4945b3a1171cb5555a7fbd3b900d86bdd27730526939760a1d449","retry_of":"tree","begun":true,"status":"failed","error":"step book failed: HTTP 422: it went wrong","completed_at":1798718099487,"deactivated_at":1798718099487,"ended_steps":2}', 'legacy/hold	{}
step/hold	{"status":"completed","started_at":1798718099480,"ended_at":1798718099480,"order":1,"carried":true}
step/book	{"status":"failed","started_at":1798718099480,"ended_at":1798718099487,"order":2,"error":"HTTP 422: it went wrong","cause":"book","items":1,"work":{"next":1}}
outputs/hold	{"seat":"9A"}
supply/"seat"	{"steps":["hold"],"ended":1}
inputs/book	{"seat":"9A"}
item/bd23c666340cf46e4389b4b5c364fff3	{"token":"bd23c666340cf46e4389b4b5c364fff3","step":"book","status":"failed","started_at":1798718099480,"completed_at":1798718099487,"error":"HTTP 422: it went wrong","sent":true}');
INSERT INTO public.migration (name) VALUES ('0001_initial.sql');
INSERT INTO public.plan (hash, format, body) VALUES ('e4961cea77b2dfd2a1a2f2d52a5729fcdf75298e2c61b7a71b752ae49912b15f', 1, '{"goals":[["charge"]],"steps":{"charge":{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}}},"attributes":{"amount":{"providers":["charge"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('ad8bd37f3cae79a0679b963079c36a32efba2e5baafcd55bbebc65485b8c25b8', 1, '{"goals":[["outer"]],"steps":{"outer":{"id":"outer","name":"outer","type":"flow","flow":{"goals":[["charge"]]}}},"attributes":{},"children":{"outer":{"goals":[["charge"]],"steps":{"charge":{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}}},"attributes":{"amount":{"providers":["charge"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('b5dab2c8c5f37c51e7e397a0f9c7d2f49c27137e15f2c65ccb6265a37baec58f', 1, '{"goals":[["wide"]],"steps":{"wide":{"id":"wide","name":"wide","type":"service","attributes":[{"name":"m","role":"output","compensated":true},{"name":"n","role":"required","compensated":true,"for_each":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/wide"},"compensate":{"endpoint":"http://shop.invalid/undo/wide"}},"work":{"max_retries":0}}},"attributes":{"m":{"providers":["wide"],"consumers":[]},"n":{"providers":[],"consumers":["wide"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('ca5b8e30d3d973dd1f6f48d83c38724fb2134f55b7b758b86c65b7a2c7e3be05', 1, '{"goals":[["charge"],["cash"]],"steps":{"cash":{"id":"cash","name":"cash","type":"service","http":{"invoke":{"endpoint":"http://shop.invalid/cash"}},"work":{"max_retries":0}},"charge":{"id":"charge","name":"charge","type":"service","attributes":[{"name":"amount","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/charge"},"compensate":{"endpoint":"http://shop.invalid/undo/charge"}},"work":{"max_retries":0}}},"attributes":{"amount":{"providers":["charge"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('46967d026a73d23d33ee5c57b3e98e83ac5755b3eeadc44f16dc8a44f92e01cd', 1, '{"goals":[["pack"]],"steps":{"pack":{"id":"pack","name":"pack","type":"service","attributes":[{"name":"box","role":"output"}],"http":{"invoke":{"endpoint":"http://shop.invalid/pack","mode":"async","timeout":3600000}},"work":{"max_retries":0}}},"attributes":{"box":{"providers":["pack"],"consumers":[]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.plan (hash, format, body) VALUES ('4eb286d2af775e66ae03f7d4e2e80e60a174b6c0b319788f24f0c15fabba1038', 1, '{"goals":[["book"]],"steps":{"book":{"id":"book","name":"book","type":"service","attributes":[{"name":"seat","role":"required"}],"http":{"invoke":{"endpoint":"http://shop.invalid/book"}},"work":{"max_retries":0}},"hold":{"id":"hold","name":"hold","type":"service","attributes":[{"name":"seat","role":"output","compensated":true}],"handling":"compensated","http":{"invoke":{"endpoint":"http://shop.invalid/hold"},"compensate":{"endpoint":"http://shop.invalid/undo/hold"}},"work":{"max_retries":0}}},"attributes":{"seat":{"providers":["hold"],"consumers":["book"]}},"excluded":{"missing":{},"satisfied":{},"blocked":{}}}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'init', '{"n":1}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'init/"n"', '[[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39]]');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'step/wide', '{"status":"failed","started_at":1798718099124,"ended_at":1798718099149,"order":1,"error":"HTTP 504: it went wrong","cause":"wide","items":40,"work":{"next":1},"doomed":true,"undo":{"next":1}}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'each/wide', '{"n":[0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32,33,34,35,36,37,38,39]}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/5752a2b8d137ca13dd8eada9403e24b8', '{"token":"5752a2b8d137ca13dd8eada9403e24b8","step":"wide","elements":{"n":0},"status":"failed","started_at":1798718099142,"completed_at":1798718099149,"error":"HTTP 504: it went wrong","sent":true,"unanswered":true}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/19af6c877fc170b23f48eb7b7a1c3ac6', '{"token":"19af6c877fc170b23f48eb7b7a1c3ac6","step":"wide","place":1,"elements":{"n":1},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/ea9b54061cd7631e036a1de4112da282', '{"token":"ea9b54061cd7631e036a1de4112da282","step":"wide","place":2,"elements":{"n":2},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/8187570febb1ac89a714b75ed72a3b15', '{"token":"8187570febb1ac89a714b75ed72a3b15","step":"wide","place":3,"elements":{"n":3},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/2e314677779de2a7bdd940d5fbf5d5f4', '{"token":"2e314677779de2a7bdd940d5fbf5d5f4","step":"wide","place":4,"elements":{"n":4},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/1914912ee3bbc6e158fa1cabd9891641', '{"token":"1914912ee3bbc6e158fa1cabd9891641","step":"wide","place":5,"elements":{"n":5},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/c86ff263f1beffae1905f8bd5ea27085', '{"token":"c86ff263f1beffae1905f8bd5ea27085","step":"wide","place":6,"elements":{"n":6},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/fb649477a266bdb2b59ab3289ccae055', '{"token":"fb649477a266bdb2b59ab3289ccae055","step":"wide","place":7,"elements":{"n":7},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/6637ab6c5cbc873360e6e458cae31b7f', '{"token":"6637ab6c5cbc873360e6e458cae31b7f","step":"wide","place":8,"elements":{"n":8},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/bf5af840596ba2cb38d729ed81c3255e', '{"token":"bf5af840596ba2cb38d729ed81c3255e","step":"wide","place":9,"elements":{"n":9},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/6bd8c8f243325f08ce6bfb1060fc48fe', '{"token":"6bd8c8f243325f08ce6bfb1060fc48fe","step":"wide","place":10,"elements":{"n":10},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/29ebc133925eb797974a3708167517d6', '{"token":"29ebc133925eb797974a3708167517d6","step":"wide","place":11,"elements":{"n":11},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/3cdedec9db3e0da8f7de9ca2f07184fa', '{"token":"3cdedec9db3e0da8f7de9ca2f07184fa","step":"wide","place":12,"elements":{"n":12},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/437cdc519bf212c2aee9650965f6f2df', '{"token":"437cdc519bf212c2aee9650965f6f2df","step":"wide","place":13,"elements":{"n":13},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/0d86fe91bfa820940f3aab916bcda25e', '{"token":"0d86fe91bfa820940f3aab916bcda25e","step":"wide","place":14,"elements":{"n":14},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/c672ccaec2a468081b443b41d7e06332', '{"token":"c672ccaec2a468081b443b41d7e06332","step":"wide","place":15,"elements":{"n":15},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/d9734a5ae0d1fafd96f90a0b9720e6fe', '{"token":"d9734a5ae0d1fafd96f90a0b9720e6fe","step":"wide","place":16,"elements":{"n":16},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/e0206433d2f69cb220abb9b6a235773d', '{"token":"e0206433d2f69cb220abb9b6a235773d","step":"wide","place":17,"elements":{"n":17},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/ee4c1e08340456802692926b978a4cb6', '{"token":"ee4c1e08340456802692926b978a4cb6","step":"wide","place":18,"elements":{"n":18},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/0e5ffc72bf62109286ebd956c8b963fb', '{"token":"0e5ffc72bf62109286ebd956c8b963fb","step":"wide","place":19,"elements":{"n":19},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/9288b85c4830a63baad0328379e2a0f3', '{"token":"9288b85c4830a63baad0328379e2a0f3","step":"wide","place":20,"elements":{"n":20},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/2077f17b53b7b1b2a54adc5cb0e5d7b7', '{"token":"2077f17b53b7b1b2a54adc5cb0e5d7b7","step":"wide","place":21,"elements":{"n":21},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/d799169b3d20aee75c81fdc273e9063b', '{"token":"d799169b3d20aee75c81fdc273e9063b","step":"wide","place":22,"elements":{"n":22},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/690cbd642a9d3df4b0eb943580df59ec', '{"token":"690cbd642a9d3df4b0eb943580df59ec","step":"wide","place":23,"elements":{"n":23},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/0558905699e27c83c7b49aa4d721233a', '{"token":"0558905699e27c83c7b49aa4d721233a","step":"wide","place":24,"elements":{"n":24},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/ef7ddf13c9c74a1a065e8fc2cf92ae1f', '{"token":"ef7ddf13c9c74a1a065e8fc2cf92ae1f","step":"wide","place":25,"elements":{"n":25},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/2818b8d86632b049ef092a00e9dcf66c', '{"token":"2818b8d86632b049ef092a00e9dcf66c","step":"wide","place":26,"elements":{"n":26},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/61f68c0abb3b4dcc98fbf91f314480e4', '{"token":"61f68c0abb3b4dcc98fbf91f314480e4","step":"wide","place":27,"elements":{"n":27},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/00037271ed308d7bca0564fd476219a8', '{"token":"00037271ed308d7bca0564fd476219a8","step":"wide","place":28,"elements":{"n":28},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/a44a247de605c5b855fbddfa34e324ba', '{"token":"a44a247de605c5b855fbddfa34e324ba","step":"wide","place":29,"elements":{"n":29},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/27f63e468f5c9e556b24dd3f957992eb', '{"token":"27f63e468f5c9e556b24dd3f957992eb","step":"wide","place":30,"elements":{"n":30},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/4251e60878d8c500c3934eb160abd276', '{"token":"4251e60878d8c500c3934eb160abd276","step":"wide","place":31,"elements":{"n":31},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/c228f3cc35e9a4593459cf74b7b322f2', '{"token":"c228f3cc35e9a4593459cf74b7b322f2","step":"wide","place":32,"elements":{"n":32},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/308e6154c2fa1b8812bcf9219b3b09e5', '{"token":"308e6154c2fa1b8812bcf9219b3b09e5","step":"wide","place":33,"elements":{"n":33},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/1765e40e07f1c71fb0b81afc689402e0', '{"token":"1765e40e07f1c71fb0b81afc689402e0","step":"wide","place":34,"elements":{"n":34},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/73ff2825c41adb85410e8a2cbcd46b4a', '{"token":"73ff2825c41adb85410e8a2cbcd46b4a","step":"wide","place":35,"elements":{"n":35},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/a30f82da5c80814bb1ea2e1ac42fd513', '{"token":"a30f82da5c80814bb1ea2e1ac42fd513","step":"wide","place":36,"elements":{"n":36},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/c8ac03e0f5f4352960d2b80cfb26fea2', '{"token":"c8ac03e0f5f4352960d2b80cfb26fea2","step":"wide","place":37,"elements":{"n":37},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/db5f8de9b21883838bc96087d1883c27', '{"token":"db5f8de9b21883838bc96087d1883c27","step":"wide","place":38,"elements":{"n":38},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'item/f512b834fa41551f1ee73063e57a5d65', '{"token":"f512b834fa41551f1ee73063e57a5d65","step":"wide","place":39,"elements":{"n":39},"status":"failed","completed_at":1798718099149,"error":"not called because the step failed"}');
INSERT INTO public.record (flow, name, body) VALUES ('\x02b740ecf21d6b1466f131110b4d4276', 'supply/"m"', '{"steps":[],"ended":1}');
INSERT INTO public.schedule_tick (id, revision, last_tick, next_tick, error) VALUES ('yearly', 2, 1798718099564, 1814400000000, NULL);
SELECT pg_catalog.setval('public.flow_position_seq', 10, true);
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
