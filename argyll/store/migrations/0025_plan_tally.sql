-- How many active root Flows have each plan. `store/postgres/tally.py` says how the rows add up.
CREATE TABLE all_plan_tally (
    plan text COLLATE "C" NOT NULL,
    created_at bigint NOT NULL,
    flows bigint NOT NULL,
    namespace integer NOT NULL DEFAULT current_namespace()
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000);
CREATE INDEX plan_tally_by_age ON all_plan_tally (namespace, created_at);
