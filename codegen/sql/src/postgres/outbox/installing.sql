-- The steps of an install. None waits for the application's transactions, apart from placing a trigger.

-- Has the next relink take the mapping's names as they are.
CREATE OR REPLACE FUNCTION @schema@.unlink(name text, cause text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE @schema@.links l SET
    relid = NULL, attnum = NULL, place = NULL, seen_schema = l.schema_name, seen_table = l.table_name, seen_column = l.column_name
  WHERE l.contract = name;
  UPDATE @schema@.linked k SET newest_table = (SELECT max(c.oid) FROM pg_class c), facts = '{}', fault = NULL, failed_facts = NULL
  WHERE k.contract = name;
  PERFORM @schema@.owe_sweep(name, cause);
END $$;

-- Stores a contract's templates and mapped columns, unless they are there already.
CREATE OR REPLACE FUNCTION @schema@.store_mapping(name text, new_routes text[], columns jsonb, new_templates text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  target @schema@.contracts := @schema@.mapped(name);
  was    @schema@.linked := (SELECT k FROM @schema@.linked k WHERE k.contract = name);
BEGIN
  IF was.version = target.version THEN RETURN; END IF;
  -- The others have the same results in every version, and can be replaced.
  PERFORM @schema@.drop_routines(ARRAY(
    SELECT r FROM @schema@.installation i, unnest(i.routines) r WHERE r ~ ('^' || target.prefix || '_(row|before(_[0-9]+)?)$')
  ), false);
  -- Queued marks keep their reasons. One that ends on a wrong edge or on none is harmless, because of the sweep.
  UPDATE @schema@.queue q SET mark.edge = coalesce(array_position(new_routes, was.routes[(q.mark).edge]), -1)
  WHERE was.routes <> new_routes AND (q.mark).contract = name AND (q.mark).edge > 0;

  DELETE FROM @schema@.linked k WHERE k.contract = name;
  DELETE FROM @schema@.links l WHERE l.contract = name;
  INSERT INTO @schema@.linked (contract, version, templates, routes) VALUES (name, target.version, new_templates, new_routes);
  INSERT INTO @schema@.links (
    contract, placeholder, source, watcher, marker, schema_name, table_name, column_name, kinds, digits, log_place
  )
  SELECT name, l.placeholder, l.source, l.watcher, l.marker, l.schema_name, l.table_name, l.column_name, l.kinds, l.digits, l.log_place
  FROM jsonb_populate_recordset(NULL::@schema@.links, columns) l;
  PERFORM @schema@.unlink(name, CASE
    WHEN was.version IS NOT NULL THEN 'a changed mapping'
    WHEN EXISTS (SELECT FROM @schema@.state s WHERE s.contract = name) THEN 'an install'
    ELSE 'its first install'
  END);
END $$;

-- Links every contract. Where a change to the tables left the meaning in doubt, an install says that the names count.
CREATE OR REPLACE FUNCTION @schema@.link_all() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  name text;
BEGIN
  FOR name IN SELECT k.contract FROM @schema@.linked k ORDER BY k.contract LOOP
    CONTINUE WHEN @schema@.relink(name);
    PERFORM @schema@.unlink(name, 'a change to its tables');
    CONTINUE WHEN @schema@.relink(name);
    RAISE object_not_in_prerequisite_state USING MESSAGE = format(
      'eventpact: %s cannot be installed: %s', name, (SELECT k.fault FROM @schema@.linked k WHERE k.contract = name)
    );
  END LOOP;
END $$;

-- Drops the generated routines that are no longer wanted, and returns the names of those that are there.
CREATE OR REPLACE FUNCTION @schema@.keep_only(wanted text[]) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
  others text[] := ARRAY(SELECT unnest(i.routines) FROM @schema@.installation i EXCEPT SELECT unnest(wanted));
  name   text;
BEGIN
  PERFORM @schema@.drop_routines(others, false);
  FOR name IN SELECT p.proname FROM pg_proc p WHERE p.pronamespace = '@schema@'::regnamespace AND p.proname = ANY (others) LOOP
    -- Dropping a trigger stops even readers. If its table is in use it stays, idle, for a later install.
    EXECUTE format('CREATE OR REPLACE FUNCTION @schema@.%I() RETURNS trigger LANGUAGE plpgsql AS %L', name, 'BEGIN RETURN NULL; END');
    BEGIN
      PERFORM @schema@.briefly(ARRAY[format('SELECT @schema@.drop_routines(ARRAY[%L], true)', name)], 1);
    EXCEPTION WHEN lock_not_available THEN
      wanted := wanted || name;
    END;
  END LOOP;
  RETURN wanted;
END $$;

-- Drops our triggers from tables that were swapped out or no longer inherit, where that needs no wait.
CREATE OR REPLACE FUNCTION @schema@.drop_stray_triggers() RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  command text;
BEGIN
  FOR command IN
    SELECT format('DROP TRIGGER %I ON %s', g.tgname, g.tgrelid::regclass)
    FROM pg_trigger g JOIN pg_proc p ON p.oid = g.tgfoid JOIN pg_class c ON c.oid = g.tgrelid
    WHERE p.pronamespace = '@schema@'::regnamespace AND p.proname IN (SELECT l.watcher FROM @schema@.links l)
      AND g.tgparentid = 0 AND pg_has_role(c.relowner, 'USAGE')
      AND NOT EXISTS (SELECT FROM @schema@.links l, @schema@.members(l.relid) m WHERE l.watcher = p.proname AND m.relid = c.oid)
  LOOP
    BEGIN
      PERFORM @schema@.briefly(ARRAY[command], 1);
    EXCEPTION WHEN lock_not_available THEN
      NULL;
    END;
  END LOOP;
END $$;

-- A new outbox owes no sweep of an empty table. Its new triggers keep writers out until it commits, and under
-- `capture: log` the relay records a sweep once it has its slot.
CREATE OR REPLACE FUNCTION @schema@.spare_empty_tables() RETURNS void
LANGUAGE plpgsql
@settings@
AS $$
DECLARE
  target   @schema@.contracts;
  is_empty boolean;
BEGIN
  FOR target IN SELECT * FROM @schema@.contracts c WHERE c.capture IS NOT NULL AND @schema@.reads_committed() LOOP
    EXECUTE format('SELECT NOT EXISTS (SELECT FROM @schema@.%I(NULL, 1))', target.prefix || '_keys') INTO is_empty;
    DELETE FROM @schema@.backfills b WHERE b.contract = target.contract AND is_empty;
  END LOOP;
END $$;
