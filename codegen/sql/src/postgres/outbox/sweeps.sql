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

-- Those of these keys that have no row, or on which the search for it fails.
CREATE OR REPLACE FUNCTION @schema@.without_rows(target @schema@.contracts, keys text[], OUT missing text[])
LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format(
    'SELECT ARRAY(SELECT k FROM unnest($1) k WHERE NOT EXISTS (SELECT FROM @schema@.%I(k, NULL) OFFSET 0))',
    target.prefix || @row_by_key@
  ) INTO missing USING keys;
EXCEPTION WHEN @violations@ THEN
  missing := keys;
  IF cardinality(keys) > 1 THEN
    missing := ARRAY(SELECT k FROM unnest(keys) k WHERE @schema@.without_rows(target, ARRAY[k]) <> '{}');
  END IF;
END $$;

-- One chunk of a walk over a contract's keys: first those that were published (`resume` is `s:` and a key), of which it
-- returns those that may have no row, and then the rows of its root table (`t:` and a key). In the other order a sweep
-- would look again at every key that it has just published.
CREATE OR REPLACE FUNCTION @schema@.next_keys(
  target @schema@.contracts, after text, batch integer, OUT stored text[], OUT gone text[], OUT resume text
) LANGUAGE plpgsql SET lock_timeout = 1 AS $$
BEGIN
  stored := '{}';
  gone := '{}';
  IF after IS NULL OR after LIKE 's:%' THEN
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
    gone := @schema@.without_rows(target, gone);
    IF resume IS NOT NULL THEN RETURN; END IF;
    after := NULL;
  END IF;
  EXECUTE format('SELECT ARRAY(SELECT * FROM @schema@.%I($1, $2))', target.prefix || '_keys')
  INTO stored USING substr(after, 3), batch;
  resume := 't:' || stored[batch];
END $$;

-- Moves the sweep that is under way past one chunk, whose keys the caller must publish in the same transaction, or past
-- several that it leaves to the caller's workers. The caller must have emptied the backlog, so that a sweep outlasts
-- the keys that it has put there.
CREATE OR REPLACE FUNCTION @schema@.sweep(target @schema@.contracts, batch integer, OUT keys @schema@.mark[], OUT passed bigint)
LANGUAGE plpgsql AS $$
DECLARE
  job    @schema@.backfills := (SELECT b FROM @schema@.backfills b WHERE b.contract = target.contract AND b.xid = '0');
  ahead  integer := @schema@.batches_ahead(target);
  mark   @schema@.mark := @schema@.new_mark(target.contract, 0, 0, NULL, 0);
  chunk  record;
  stored text[];
  place  text;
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
  IF ahead > 0 AND chunk.resume LIKE 't:%' THEN
    -- Each call of `next_keys` compares the catalog, so one fetches all the rest. Their array must stay small.
    stored := chunk.stored || (@schema@.next_keys(target, chunk.resume, least((ahead - 1::bigint) * batch, 100000)::integer)).stored;
    INSERT INTO @schema@.queue (lane, mark, packed)
    SELECT target.contract, mark, (chunk.gone || stored)[first : first + batch - 1]
    FROM generate_series(1, cardinality(chunk.gone) + cardinality(stored), batch) first;
    place := 't:' || stored[cardinality(stored)];
    PERFORM @schema@.leave_to_workers(target);
  ELSE
    stored := chunk.stored;
    keys := ARRAY(SELECT m FROM @schema@.unpacked(mark, chunk.gone || stored) m);
    place := chunk.resume;
  END IF;
  passed := cardinality(stored);
  UPDATE @schema@.backfills b SET resume = place, passed = b.passed + sweep.passed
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
  keys   @schema@.mark[];
  chunk  record;
BEGIN
  PERFORM @schema@.need_read_committed('a backfill');
  IF current_setting('eventpact.worker', true) = 'on' THEN
    SELECT * INTO passed, written FROM @schema@.work_off(name, batch);
    RETURN;
  END IF;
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
    EXIT WHEN @schema@.leave_to_workers(target);
    keys := CASE WHEN target.bound THEN @schema@.take_backlog(name, batch) ELSE '{}' END;
    IF keys = '{}' THEN
      chunk := @schema@.sweep(target, batch);
      keys := chunk.keys;
      passed := passed + chunk.passed;
    END IF;
    written := written + @schema@.write_events(target, keys, false);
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
