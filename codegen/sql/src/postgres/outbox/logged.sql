-- `capture: log`: what the relay calls to turn changed rows into marks.
--
-- The log names columns as they were called at the time. A change that is misread for that reason precedes a change to
-- the catalog, whose sweep covers it.

-- Each table whose changes a contract needs: the columns whose values make a mark, in order, and all that it reads.
CREATE OR REPLACE FUNCTION @schema@.logged_tables() RETURNS TABLE (contract text, source text, relid oid, placed jsonb, reads jsonb)
LANGUAGE plpgsql STABLE SECURITY DEFINER
@settings@
AS $$
BEGIN
  RETURN QUERY
  SELECT t.contract::text COLLATE "default", t.source::text COLLATE "default", m.relid, t.placed, t.reads
  FROM (
    SELECT l.contract, l.source, l.relid, jsonb_agg(a.name ORDER BY l.log_place) FILTER (WHERE l.log_place > 0) AS placed,
      jsonb_agg(a.name) AS reads
    FROM @schema@.links l,
      LATERAL (SELECT coalesce((SELECT a.attname FROM pg_attribute a WHERE a.attrelid = l.relid AND a.attnum = l.attnum), '')) a (name)
    WHERE l.log_place IS NOT NULL GROUP BY 1, 2, 3
  ) t, @schema@.members(t.relid) m;
END $$;

-- Records a sweep for changes that have committed, unless one is owed that has yet to start. The lock keeps it from starting.
CREATE OR REPLACE FUNCTION @schema@.sweep_logged(name text, cause text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM FROM @schema@.backfills b WHERE b.contract = name AND b.xid <> '0' LIMIT 1 FOR KEY SHARE SKIP LOCKED;
  IF NOT FOUND THEN PERFORM @schema@.owe_sweep(name, cause); END IF;
END $$;

-- Queues the marks of changed rows. Each of `rows` is an array of the texts of the columns that make a mark.
CREATE OR REPLACE FUNCTION @schema@.queue_logged(name text, source text, rows jsonb) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER
@settings@
AS $$
#variable_conflict use_variable
DECLARE
  marker text := (SELECT l.marker FROM @schema@.links l WHERE l.contract = name AND l.source = source AND l.log_place > 0 LIMIT 1);
BEGIN
  IF marker IS NULL THEN RETURN; END IF; -- an install has come between, and has recorded a sweep
  EXECUTE format('INSERT INTO @schema@.queue (mark) SELECT m FROM @schema@.%I($1) m', marker) USING rows;
EXCEPTION WHEN data_exception OR undefined_function THEN
  PERFORM @schema@.sweep_logged(name, 'a change to its tables');
END $$;

-- Of keys that `verify` could not judge, those that differ although the relay has since queued all that the log held
-- then. `since` is the time of that comparison, as a sequence: a key with a later event was merely on its way.
CREATE OR REPLACE FUNCTION @schema@.verify_logged(contract text, keys jsonb, since bigint, OUT verdicts jsonb)
LANGUAGE plpgsql SECURITY DEFINER
@settings@ SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
  target @schema@.contracts := @schema@.mapped(contract);
  queued text[] := @schema@.queued_keys(target.contract);
BEGIN
  target.value_id := 0;
  target.key_id := 0;
  SELECT jsonb_object_agg(k, CASE
    WHEN d.key IS NULL OR EXISTS (SELECT FROM @schema@.state s WHERE s.contract = target.contract AND s.key = k AND s.sequence >= since)
      OR EXISTS (SELECT FROM @schema@.quarantine q WHERE q.contract = target.contract AND q.key = @schema@.listed_key(k))
      OR k IN (SELECT unnest(queued)) THEN 'pending'
    WHEN queued IS NULL THEN 'unknown'
    ELSE d.drift
  END) INTO verdicts
  FROM jsonb_array_elements_text(keys) k
  LEFT JOIN @schema@.differences(target, ARRAY(SELECT jsonb_array_elements_text(keys))) d ON d.key = k;
END $$;
