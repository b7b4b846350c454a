-- Which worker reads a Trigger's outbox, so that the application's database has one connection and not many.
CREATE TABLE outbox_reader (
    trigger text COLLATE "C" PRIMARY KEY,
    reader text NOT NULL,
    until bigint NOT NULL,  -- another may take over from then
    trouble text  -- why the table can't be read, or is not emptied
);

-- A row of an outbox exists nowhere else once it is kept here.
ALTER TABLE trigger_failure ADD COLUMN lasts boolean NOT NULL DEFAULT false;
DROP INDEX trigger_failure_expiry;
CREATE INDEX trigger_failure_expiry ON trigger_failure (at) WHERE NOT lasts;
