-- What an operator calls. Nobody but the owner may, until granted.

CREATE OR REPLACE FUNCTION @schema@.installed(name text) RETURNS @schema@.contracts
LANGUAGE plpgsql STABLE AS $$
DECLARE
  target @schema@.contracts;
BEGIN
  SELECT * INTO target FROM @schema@.contracts c WHERE c.contract = name;
  IF NOT FOUND THEN
    RAISE undefined_object USING
      MESSAGE = format('eventpact: the contract %s is not installed', name),
      HINT = (SELECT format('Installed: %s.', coalesce(string_agg(c.contract, ', '), 'none')) FROM @schema@.contracts c);
  END IF;
  RETURN target;
END $$;

CREATE OR REPLACE FUNCTION @schema@.mapped(name text) RETURNS @schema@.contracts
LANGUAGE plpgsql STABLE AS $$
DECLARE
  target @schema@.contracts := @schema@.installed(name);
BEGIN
  IF target.capture IS NULL THEN
    RAISE wrong_object_type USING MESSAGE = format('eventpact: the contract %s is not filled from tables', name);
  END IF;
  RETURN target;
END $$;

-- The rows of a contract's root table.
CREATE OR REPLACE FUNCTION @schema@.count_rows(contract text, OUT total bigint)
LANGUAGE plpgsql SECURITY DEFINER
@settings@
AS $$
BEGIN
  IF NOT @schema@.try_relink(contract) THEN PERFORM @schema@.require_link((@schema@.mapped(contract)).contract); END IF;
  EXECUTE format('SELECT count(*) FROM @schema@.%I(NULL, NULL)', (@schema@.mapped(contract)).prefix || '_keys') INTO total;
END $$;

-- How the last event of each of these keys differs from the tables, if it does: missing, stale or extra.
CREATE OR REPLACE FUNCTION @schema@.differences(target @schema@.contracts, keys text[])
RETURNS TABLE (key text, drift text) LANGUAGE plpgsql AS $$
DECLARE
  events @schema@.event[];
BEGIN@verify_inserts@
  BEGIN
    events := @schema@.build_events(target, ARRAY(SELECT @schema@.new_mark(target.contract, 0, 0, k, 0) FROM unnest(keys) k));
  EXCEPTION WHEN @violations@ THEN
    IF cardinality(keys) > 1 THEN
      RETURN QUERY SELECT d.* FROM unnest(keys) k, @schema@.differences(target, ARRAY[k]) d;
    ELSE -- a row that no event can express, and that is not in quarantine
      RETURN QUERY SELECT keys[1], CASE WHEN count(s.hash) = 0 THEN 'missing' ELSE 'stale' END
      FROM @schema@.state s WHERE s.contract = target.contract AND s.key = keys[1];
    END IF;
    RETURN;
  END;
  RETURN QUERY
    SELECT e.key, CASE e.op WHEN 'INSERT' THEN 'missing' WHEN 'UPDATE' THEN 'stale' ELSE 'extra' END FROM unnest(events) e;
END $$;

-- The keys that marks lead to, by at most `most` rows of each join, or null if a mark cannot be read. It takes no lock.
CREATE OR REPLACE FUNCTION @schema@.reached_keys(target text, marks @schema@.mark[], most bigint) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  step integer;
BEGIN
  LOOP
    step := (SELECT min(m.edge) FROM unnest(marks) m WHERE m.edge > 0);
    EXIT WHEN step IS NULL;
    marks := ARRAY(SELECT m FROM unnest(marks) m WHERE m.edge <> step)
      || ARRAY(SELECT f FROM @schema@.follow_edge(
        target, step, ARRAY(SELECT DISTINCT ON (m.key) m FROM unnest(marks) m WHERE m.edge = step), most
      ) f);
  END LOOP;
  RETURN ARRAY(SELECT m.key FROM unnest(marks) m WHERE m.edge = 0);
EXCEPTION WHEN data_exception THEN
  RETURN NULL;
END $$;

-- The keys that a drain would look at now, or null if the queue is too long to tell.
CREATE OR REPLACE FUNCTION @schema@.queued_keys(target text) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  pending @schema@.mark[] := ARRAY(
    SELECT m FROM @schema@.queue q, @schema@.unpacked(q.mark, q.packed) m
    WHERE (q.mark).contract = target AND m.key IS NOT NULL LIMIT 50001
  );
BEGIN
  RETURN CASE WHEN cardinality(pending) <= 50000 THEN @schema@.reached_keys(target, pending, NULL) END;
END $$;

-- Compares the last event of each key with the tables, in chunks as `backfill` does. `keys` maps each to `missing`,
-- `stale` or `extra`, to `pending` where the queue explains the difference, or to `unknown` where the queue is too long
-- to tell or the change may still be in the log. Keys in quarantine are left out.
-- A commit changes the tables together with the state or the queue, so within one snapshot no live write looks like drift.
-- It keeps no plan, because the guard cannot see a migration that is newer than the snapshot.
CREATE OR REPLACE FUNCTION @schema@.verify(
  contract text, after text DEFAULT NULL, batch integer DEFAULT NULL, OUT resume text, OUT keys jsonb, OUT passed bigint
) LANGUAGE plpgsql SECURITY DEFINER
@settings@ SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
  target @schema@.contracts := @schema@.mapped(contract);
  chunk  record;
  queued text[];
BEGIN
  IF @schema@.reads_committed() THEN
    RAISE feature_not_supported USING
      MESSAGE = 'eventpact: a comparison needs one snapshot',
      HINT = 'Start the transaction with BEGIN ISOLATION LEVEL REPEATABLE READ.';
  END IF;
  -- This locks the tables, and fails here if the routines cannot run at all.
  PERFORM @schema@.require_link(target.contract), @schema@.build_events(target, '{}');
  -- Only hashes and epochs are compared, so any id will do.
  target.value_id := 0;
  target.key_id := 0;
  chunk := @schema@.next_keys(target, after, batch);
  resume := chunk.resume;
  passed := cardinality(chunk.stored);
  -- A row that a filter leaves out comes up in both halves of the walk, and counts among the published keys.
  SELECT coalesce(jsonb_object_agg(d.key, d.drift), '{}') INTO keys
  FROM (VALUES (chunk.stored, false), (chunk.gone, true)) half (members, is_gone), @schema@.differences(target, ARRAY(
    SELECT k FROM unnest(half.members) k
    WHERE NOT EXISTS (
      SELECT FROM @schema@.quarantine q WHERE q.contract = target.contract AND q.key = @schema@.listed_key(k) OFFSET 0
    )
  )) d
  WHERE (d.drift = 'extra') = half.is_gone;
  IF keys = '{}' THEN RETURN; END IF;
  queued := @schema@.queued_keys(target.contract);
  keys := keys || (
    SELECT coalesce(jsonb_object_agg(k, CASE WHEN k IN (SELECT unnest(queued)) THEN 'pending' ELSE 'unknown' END), '{}')
    FROM jsonb_object_keys(keys) k WHERE queued IS NULL OR target.capture = 'log' OR k IN (SELECT unnest(queued))
  );
END $$;
