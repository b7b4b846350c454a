-- Held work that a worker has taken from the front of its queue is left to that worker until then.
ALTER TABLE due ADD COLUMN released_until bigint;
