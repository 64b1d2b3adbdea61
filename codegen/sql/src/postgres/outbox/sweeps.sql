-- Sweeps: stored orders to compare every key of a contract with the tables. Whoever moves one on holds the drain's lock.

-- Records that keys may be stale, and returns whether this transaction had not done so yet. It waits for no other.
-- Under `capture: manual` the application alone says what is published.
CREATE OR REPLACE FUNCTION @schema@.owe_sweep(name text, cause text, settled boolean DEFAULT false, resend boolean DEFAULT false)
RETURNS boolean LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
  -- At SERIALIZABLE a read here would put writers in conflict. Nothing at that level starts a sweep or asks for a resend.
  IF @schema@.reads_committed() THEN
    UPDATE @schema@.backfills b SET settled = b.settled AND settled, resend = b.resend OR resend, writers = NULL
    WHERE b.contract = name AND b.xid = pg_current_xact_id() AND (b.settled > settled OR b.resend < resend OR b.writers IS NOT NULL);
  END IF;
  INSERT INTO @schema@.backfills (contract, xid, cause, settled, resend)
  SELECT name, pg_current_xact_id(), cause, settled, resend FROM @schema@.contracts c
  WHERE c.contract = name AND c.capture <> 'manual'
  ON CONFLICT DO NOTHING;
  RETURN FOUND;
END $$;

-- The other transactions that have written to a contract's tables and are still open, under each id that they have.
CREATE OR REPLACE FUNCTION @schema@.open_writers(name text) RETURNS text[]
LANGUAGE plpgsql AS $$
BEGIN
  RETURN ARRAY(
    WITH locks AS MATERIALIZED (SELECT * FROM pg_locks k WHERE k.granted AND k.pid IS DISTINCT FROM pg_backend_pid())
    SELECT DISTINCT coalesce(k.transactionid::text, k.virtualtransaction) FROM locks k
    WHERE k.virtualtransaction IN (
      SELECT w.virtualtransaction FROM locks w
      WHERE w.mode = 'RowExclusiveLock' AND w.database = (SELECT d.oid FROM pg_database d WHERE d.datname = current_database())
        AND w.relation IN (SELECT m.relid FROM @schema@.links l, @schema@.members(l.relid) m WHERE l.contract = name)
    )
  );
END $$;

-- Starts one sweep for all that are owed. A writer that was open across the cause may have worked under older routines,
-- and could commit behind the sweep, so each waits until those have ended.
CREATE OR REPLACE FUNCTION @schema@.start_sweep(name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  open  text[];
  first text[];
BEGIN
  IF NOT EXISTS (SELECT FROM @schema@.backfills b WHERE b.contract = name AND b.xid <> '0') THEN RETURN; END IF;
  -- The orders are read before the locks.
  WITH seen AS (
    UPDATE @schema@.backfills b SET writers = (SELECT @schema@.open_writers(name))
    WHERE b.contract = name AND b.xid <> '0' AND b.writers IS NULL
      AND (b.settled OR b.xid IS DISTINCT FROM pg_current_xact_id_if_assigned())
    RETURNING b.writers
  )
  SELECT seen.writers INTO first FROM seen LIMIT 1;
  FOR round IN 1 .. 20 LOOP
    open := @schema@.open_writers(name);
    EXIT WHEN (first && open) IS NOT TRUE;
    PERFORM pg_sleep(0.01);
  END LOOP;
  WITH ready AS (DELETE FROM @schema@.backfills b WHERE b.contract = name AND NOT b.writers && open RETURNING b.*)
  INSERT INTO @schema@.backfills AS b (contract, cause, resend, forgetting)
  SELECT name, (array_agg(r.cause ORDER BY r.xid))[1], bool_or(r.resend), bool_or(r.resend) FROM ready r HAVING count(*) > 0
  ON CONFLICT (contract, xid) DO UPDATE SET
    resend = b.resend OR excluded.resend, forgetting = b.forgetting OR excluded.forgetting, resume = NULL, passed = 0;
END $$;

-- One chunk of a walk over a contract's keys: first the rows of its root table (`resume` is `t:` and a key), then the
-- keys that were published (`s:` and a key), of which it returns those that may have no row.
CREATE OR REPLACE FUNCTION @schema@.next_keys(
  target @schema@.contracts, after text, batch integer, OUT stored text[], OUT gone text[], OUT resume text
) LANGUAGE plpgsql SET lock_timeout = 1 AS $$
BEGIN
  stored := '{}';
  gone := '{}';
  IF after IS NULL OR after LIKE 't:%' THEN
    EXECUTE format('SELECT ARRAY(SELECT * FROM @schema@.%I($1, $2))', target.prefix || '_keys')
    INTO stored USING substr(after, 3), batch;
    resume := 't:' || stored[batch];
    IF resume IS NOT NULL THEN RETURN; END IF;
    after := NULL;
  END IF;
  SELECT 's:' || (array_agg(chunk.key ORDER BY chunk.key))[batch], coalesce(array_agg(chunk.key) FILTER (
    WHERE chunk.hash IS NOT NULL
      OR EXISTS (SELECT FROM @schema@.quarantine q WHERE q.contract = target.contract AND q.key = chunk.key OFFSET 0)
  ), '{}') INTO resume, gone
  FROM (
    SELECT s.key, @schema@.last_hash(s.hash, s.epoch, target.good_epochs, target.detour_epochs) AS hash
    FROM @schema@.state s
    WHERE s.contract = target.contract AND s.key >= coalesce(substr(after, 3), '') AND s.key IS DISTINCT FROM substr(after, 3)
    ORDER BY s.key LIMIT batch
  ) chunk;
  BEGIN
    EXECUTE format(
      'SELECT ARRAY(SELECT k FROM unnest($1) k WHERE NOT EXISTS (SELECT FROM @schema@.%I(k, NULL) OFFSET 0))',
      target.prefix || @row_by_key@
    ) INTO gone USING gone;
  EXCEPTION WHEN @violations@ THEN
    NULL; -- a filter fails on some row, so the caller must look at them all
  END;
END $$;

-- Moves the sweep that is under way past one chunk, whose keys the caller must publish in the same transaction.
CREATE OR REPLACE FUNCTION @schema@.sweep(target @schema@.contracts, batch integer, OUT keys @schema@.mark[], OUT passed bigint)
LANGUAGE plpgsql AS $$
DECLARE
  job   @schema@.backfills := (SELECT b FROM @schema@.backfills b WHERE b.contract = target.contract AND b.xid = '0');
  chunk record;
BEGIN
  keys := '{}';
  passed := 0;
  IF job.forgetting THEN
    PERFORM @schema@.forget(target.contract, job.resume, batch);
    RETURN;
  END IF;
  BEGIN
    chunk := @schema@.next_keys(target, job.resume, batch);
  EXCEPTION WHEN data_exception THEN
    -- The key's type no longer reads the place where it stood.
    chunk := @schema@.next_keys(target, NULL, batch);
  END;
  keys := ARRAY(SELECT @schema@.new_mark(target.contract, 0, 0, key, 0) FROM unnest(chunk.stored || chunk.gone) key);
  passed := cardinality(chunk.stored);
  UPDATE @schema@.backfills b SET resume = chunk.resume, passed = b.passed + sweep.passed
  WHERE b.contract = target.contract AND b.xid = '0';
  DELETE FROM @schema@.backfills b WHERE b.contract = target.contract AND b.xid = '0' AND b.resume IS NULL;
END $$;

CREATE OR REPLACE FUNCTION @schema@.is_sweeping(name text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  RETURN EXISTS (SELECT FROM @schema@.backfills b WHERE b.contract = name AND b.xid = '0');
END $$;

-- Sweeps a contract now: publishes the rows whose last event is missing or stale, and deletes keys whose rows are gone.
-- With a batch, call it again with `resume` as `after`, each time in a new transaction, until `resume` is null. A batch
-- of 0 only starts it.
CREATE OR REPLACE FUNCTION @schema@.backfill(
  contract text, after text DEFAULT NULL, batch integer DEFAULT NULL,
  OUT resume text, OUT written bigint, OUT passed bigint
) LANGUAGE plpgsql SECURITY DEFINER
@settings@ SET lock_timeout = 0
AS $$
DECLARE
  name   text := contract;
  target @schema@.contracts;
  chunk  record;
BEGIN
  PERFORM @schema@.need_read_committed('a backfill');
  PERFORM pg_advisory_xact_lock(hashtext('@schema@'), 0);
  SET LOCAL lock_timeout = @key_wait@;
  target := @schema@.mapped(name);
  IF NOT @schema@.relink(name) THEN PERFORM @schema@.require_link(name); END IF;
  UPDATE @schema@.backfills b SET held = false WHERE b.contract = name AND b.held AND after IS NULL;
  IF after IS NULL THEN
    INSERT INTO @schema@.backfills AS b (contract) VALUES (name)
    ON CONFLICT ON CONSTRAINT backfills_pkey DO UPDATE SET resume = NULL, passed = 0;
    PERFORM @schema@.start_sweep(name);
  END IF;
  written := 0;
  passed := 0;
  WHILE batch IS DISTINCT FROM 0 AND @schema@.is_sweeping(name) LOOP
    chunk := @schema@.sweep(target, batch);
    passed := passed + chunk.passed;
    written := written + @schema@.write_events(target, chunk.keys, false);
    EXIT WHEN batch IS NOT NULL;
  END LOOP;
  -- After a change on the way, the keys before it may be stale again. The next call must not wait while it holds keys.
  IF passed + written = 0 AND NOT @schema@.is_sweeping(name) THEN PERFORM @schema@.start_sweep(name); END IF;
  IF batch IS NOT NULL AND (passed + written > 0 OR @schema@.is_sweeping(name)) THEN resume := 'next'; END IF;
END $$;

-- Gives published keys a hash that no state has, so that the sweep sends them again. Returns the last, or null at the end.
CREATE OR REPLACE FUNCTION @schema@.forget(name text, after text, batch integer) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER
@settings@
AS $$
DECLARE
  target @schema@.contracts := @schema@.mapped(name);
  keys   text[];
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('@schema@'), 0);
  -- In key order, as every commit locks them.
  keys := ARRAY(
    SELECT s.key FROM @schema@.state s
    WHERE s.contract = target.contract AND s.key >= coalesce(after, '') AND s.key IS DISTINCT FROM after
    ORDER BY s.key LIMIT batch FOR NO KEY UPDATE
  );
  UPDATE @schema@.state s SET hash = '' WHERE s.contract = target.contract AND s.key = ANY (keys) AND s.sequence > 0;
  INSERT INTO @schema@.backfills (contract, resend, forgetting, resume)
  VALUES (name, true, coalesce(cardinality(keys) = batch, false), keys[batch])
  ON CONFLICT (contract, xid) DO UPDATE SET resend = true, forgetting = excluded.forgetting, resume = excluded.resume, passed = 0;
  RETURN keys[batch];
END $$;
