-- Retention marks a family that must stay, and goes by this instant in place of `deactivated_at`.
-- A commit to a marked Flow sets it to 0, so that the family is looked at again at once.
ALTER TABLE flow_state ADD COLUMN put_off_to bigint;
DROP INDEX flow_expiry;
CREATE INDEX flow_expiry ON flow_state (coalesce(put_off_to, deactivated_at))
    WHERE put_off_to IS NOT NULL OR (key = root AND deactivated_at IS NOT NULL);
