-- A worker, for as long as it reports.
CREATE TABLE node (
    id text COLLATE "C" PRIMARY KEY,
    last_seen bigint NOT NULL,
    last_beat bigint  -- when it last heard from beat
) WITH (fillfactor = 20);

-- What a node last got from a Step's health URL.
CREATE TABLE step_health (
    node text COLLATE "C" REFERENCES node ON DELETE CASCADE,
    step text COLLATE "C",
    hold text NOT NULL,  -- stands for the URL, so that what an earlier one answered is not believed
    error text,  -- NULL when healthy
    PRIMARY KEY (node, step)
);

-- Counters, to which every process adds.
CREATE TABLE metric (
    series text COLLATE "C" PRIMARY KEY,
    value bigint NOT NULL
) WITH (fillfactor = 20);
