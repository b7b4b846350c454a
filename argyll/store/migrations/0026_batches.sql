CREATE TABLE all_batch (
    id text COLLATE "C" NOT NULL,
    position bigint GENERATED ALWAYS AS IDENTITY,
    version bigint NOT NULL,
    due_at bigint,  -- until it has ended
    ended_at bigint,
    body text NOT NULL,
    filter text,  -- until one of its Flows is erased
    options text,  -- until it has ended; encrypted if there is a key
    namespace integer NOT NULL DEFAULT current_namespace(),
    PRIMARY KEY (id, namespace)
) WITH (fillfactor = 50);
CREATE INDEX batch_in_order ON all_batch (namespace, position);
CREATE INDEX batch_under_way ON all_batch (namespace) WHERE ended_at IS NULL;
CREATE INDEX batch_expiry ON all_batch (namespace, ended_at) WHERE ended_at IS NOT NULL;

CREATE TABLE all_batch_flow (
    batch bigint NOT NULL,  -- its position
    place integer NOT NULL,
    flow bytea NOT NULL,
    flow_id text NOT NULL,
    created_at bigint NOT NULL,  -- the Flow's
    status text NOT NULL DEFAULT 'pending',
    error text,
    answer text,
    retry_id text,
    retry bytea,
    other_entries text[],
    namespace integer NOT NULL DEFAULT current_namespace(),
    PRIMARY KEY (batch, place, namespace)
);
CREATE INDEX batch_flow_by_flow ON all_batch_flow (flow);
CREATE INDEX batch_flow_refused ON all_batch_flow (batch, place) WHERE status = 'refused';
