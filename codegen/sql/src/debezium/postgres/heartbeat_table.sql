IF to_regclass('@schema@.heartbeat') IS NULL THEN
  -- The connector writes here, so that its slot advances while the outbox is idle.
  CREATE TABLE @schema@.heartbeat (beat_at timestamptz NOT NULL DEFAULT now());
  -- A publication of all tables would refuse the delete otherwise.
  ALTER TABLE @schema@.heartbeat REPLICA IDENTITY FULL;
END IF;
