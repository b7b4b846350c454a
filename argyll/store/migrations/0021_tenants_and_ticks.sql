-- Within a rank, held work goes by `turn`, and work with none comes last, by age.
ALTER TABLE due
    ADD COLUMN tenant bigint,  -- a digest of the Flow's, if it has one
    ADD COLUMN turn bigint;

-- The ticks that were missed and not run.
ALTER TABLE schedule_tick
    ADD COLUMN missed bigint,
    ADD COLUMN missed_since bigint,
    ADD COLUMN missed_until bigint;
