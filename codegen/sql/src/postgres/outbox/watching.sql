-- The triggers on the application's tables. They have no column list and no condition, which would block a migration.

-- Each trigger that is not as it should be: `missing`, `disabled`, or blind to `replica` writes, with what mends it and
-- whether the outbox's owner may run that.
CREATE OR REPLACE FUNCTION @schema@.trigger_faults()
RETURNS TABLE (relid oid, trigger_name text, fault text, command text, may boolean) LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN QUERY
  SELECT c.oid, named.name, CASE WHEN g.tgname IS NULL THEN 'missing' WHEN g.tgenabled = 'O' THEN 'replica' ELSE 'disabled' END,
    concat_ws('; ',
      CASE WHEN g.tgname IS NULL THEN
        format('CREATE TRIGGER %I %s ON %s FOR EACH %s EXECUTE FUNCTION %s()', named.name, e.firing, c.oid::regclass, e.each, l.routine)
      END,
      CASE WHEN g.tgname IS NOT NULL OR owns THEN format('ALTER TABLE %s ENABLE ALWAYS TRIGGER %I', c.oid::regclass, named.name) END
    ),
    owns OR g.tgname IS NULL AND has_table_privilege(c.oid, 'TRIGGER')
  FROM (
    SELECT DISTINCT l.relid, l.watcher, to_regproc('@schema@.' || l.watcher) AS routine FROM @schema@.links l
    WHERE l.watcher IS NOT NULL AND NOT @schema@.is_restored()
  ) l
  CROSS JOIN @schema@.members(l.relid) m
  CROSS JOIN LATERAL (SELECT c.oid, c.relkind, pg_has_role(c.relowner, 'USAGE') AS owns FROM pg_class c WHERE c.oid = m.relid OFFSET 0) c
  JOIN (VALUES ('row', 'AFTER INSERT OR UPDATE OR DELETE', 'ROW', 1), ('truncate', 'BEFORE TRUNCATE', 'STATEMENT', 0))
    e (suffix, firing, each, type) ON e.type = 1 OR NOT m.is_partition AND c.relkind <> 'f'
  LEFT JOIN LATERAL (
    SELECT g.tgname, g.tgenabled FROM pg_trigger g WHERE g.tgrelid = c.oid AND g.tgfoid = l.routine AND g.tgtype & 1 = e.type
    ORDER BY g.tgenabled <> 'A' LIMIT 1
  ) g ON true
  CROSS JOIN LATERAL (
    SELECT coalesce(g.tgname::text, (
      -- A table that is being replaced keeps its trigger, and could not become a partition of one with the same name.
      SELECT name FROM generate_series(1, 99) n,
        concat_ws('_', left(btrim('@schema@', '"') || '_' || left(l.watcher, -8), 51), e.suffix, nullif(n, 1)) name
      WHERE NOT EXISTS (SELECT FROM pg_trigger o WHERE o.tgname = name AND (o.tgrelid = c.oid OR c.relkind = 'p') OFFSET 0)
      ORDER BY n LIMIT 1
    )) AS name
  ) named
  WHERE g.tgenabled <> 'A' OR g.tgname IS NULL AND NOT m.is_partition
  UNION
  SELECT g.tgrelid, g.tgname::text, 'disabled', format('ALTER TABLE %s ENABLE TRIGGER %I', g.tgrelid::regclass, g.tgname), true
  FROM pg_trigger g
  WHERE g.tgrelid IN ('@schema@.ticks'::regclass, '@schema@.outbox'::regclass, '@schema@.installation'::regclass)
    AND g.tgname IN ('tick', 'immediate_cleanup', 'attached') AND g.tgenabled IN ('D', 'R');
END $$;

-- Places the triggers that a drain may, and mends the publication. It leaves a trigger that somebody has disabled. It
-- returns whether it holds locks that stop writers, so that the caller commits at once.
CREATE OR REPLACE FUNCTION @schema@.place_triggers() RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  -- One table at a time, so that no writer is in a deadlock with it.
  commands text[] := (
    SELECT array_agg(f.command) FROM (
      SELECT t.relid, t.command FROM @schema@.trigger_faults() t WHERE t.may AND t.fault <> 'disabled'
      UNION ALL
      SELECT p.relid, p.command FROM @schema@.publication_faults() p WHERE p.may
    ) f GROUP BY f.relid ORDER BY f.relid LIMIT 1
  );
BEGIN
  IF commands IS NULL OR EXISTS (SELECT FROM @schema@.linked k WHERE k.refused_at > clock_timestamp() - interval '2 s') THEN
    RETURN false;
  END IF;
  IF NOT pg_try_advisory_xact_lock(hashtext('@schema@'), 1) THEN RETURN false; END IF;
  BEGIN
    PERFORM @schema@.briefly(commands, 100);
  EXCEPTION WHEN lock_not_available OR syntax_error_or_access_rule_violation THEN
    UPDATE @schema@.linked SET refused_at = clock_timestamp() WHERE true;
    RETURN false;
  END;
  UPDATE @schema@.linked k SET refused_at = NULL WHERE k.refused_at IS NOT NULL;
  RETURN true;
END $$;

-- Pausing. The triggers ask a constant routine, which costs nothing for each row.

CREATE OR REPLACE FUNCTION @schema@.is_detached() RETURNS boolean LANGUAGE sql IMMUTABLE RETURN false;

CREATE OR REPLACE FUNCTION @schema@.set_detached(paused boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('@schema@'), 1);
  SET CONSTRAINTS @schema@.attached DEFERRED;
  UPDATE @schema@.installation SET detached = paused WHERE detached <> paused;
  IF NOT FOUND THEN RETURN; END IF;
  EXECUTE format('CREATE OR REPLACE FUNCTION @schema@.is_detached() RETURNS boolean LANGUAGE sql IMMUTABLE RETURN %s', paused::text);
  PERFORM @schema@.owe_sweep(c.contract, 'a pause in capture') FROM @schema@.contracts c;
END $$;

-- Pauses capture for a bulk load: until the commit if this transaction changes a mapped table, and else for all
-- sessions until `attach` or an install. A sweep then publishes what has changed.
CREATE OR REPLACE FUNCTION @schema@.detach() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM @schema@.set_detached(true);
END $$;

CREATE OR REPLACE FUNCTION @schema@.attach() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM @schema@.set_detached(false);
END $$;

-- A deferred trigger, for the commit of a transaction that has called `detach`.
CREATE OR REPLACE FUNCTION @schema@.attach_after_load() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF NOT current_setting('transaction_read_only')::boolean AND EXISTS (
    SELECT FROM pg_locks k
    WHERE k.pid = pg_backend_pid() AND k.mode IN ('RowExclusiveLock', 'AccessExclusiveLock')
      AND k.relation IN (SELECT m.relid FROM @schema@.links l, @schema@.members(l.relid) m)
  ) THEN
    PERFORM @schema@.set_detached(false);
  END IF;
  RETURN NULL;
END $$;
