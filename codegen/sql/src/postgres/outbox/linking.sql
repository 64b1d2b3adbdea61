-- Writing a contract's routines for the tables as they are now.
--
-- An event is only ever built under the facts that are stored, and storing other facts records a sweep.

-- Puts today's names in place of the placeholders, in one pass, so that a name stays a name.
CREATE OR REPLACE FUNCTION @schema@.render(template text, links @schema@.links[]) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    WITH names (placeholder, sql) AS (
      SELECT l.source, @schema@.quoted(l.seen_schema) || '.' || @schema@.quoted(l.seen_table) FROM unnest(links) l
      UNION SELECT l.placeholder, @schema@.quoted(l.seen_column) FROM unnest(links) l
    )
    SELECT string_agg(CASE WHEN p.n = 1 THEN p.piece ELSE names.sql || substr(p.piece, strpos(p.piece, '"') + 1) END, '' ORDER BY p.n)
    FROM string_to_table(template, '"$') WITH ORDINALITY p (piece, n)
    LEFT JOIN names ON names.placeholder = split_part(p.piece, '"', 1) COLLATE "C"
  );
END $$;

-- A dollar sign could end the routine's body.
CREATE OR REPLACE FUNCTION @schema@.quoted(name text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE
  WHEN strpos(name, '$') = 0 THEN '"' || replace(name, '"', '""') || '"'
  ELSE 'U&"' || replace(replace(replace(name, E'\\', E'\\\\'), '$', E'\\0024'), '"', '""') || '"'
END;

-- After a restore, oids mean nothing, and the topics may be ahead of the tables.
CREATE OR REPLACE FUNCTION @schema@.settle() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF @schema@.is_restored() THEN
    PERFORM @schema@.owe_sweep(c.contract, 'a restore', settled => true, resend => @restore_resends@) FROM @schema@.contracts c;
    -- A fault from before the dump can no longer be seen, so it must not be forgotten.
    UPDATE @schema@.links l SET relid = NULL, place = CASE WHEN k.fault IS NULL THEN l.place ELSE 0 END
    FROM @schema@.linked k WHERE k.contract = l.contract;
    UPDATE @schema@.linked SET newest_table = (SELECT max(c.oid) FROM pg_class c) WHERE true;
    DELETE FROM @schema@.home WHERE true;
  END IF;
  IF NOT EXISTS (SELECT FROM @schema@.home) THEN
    INSERT INTO @schema@.home VALUES ('@schema@.home'::regclass);
    UPDATE @schema@.home h SET written = h.xmin WHERE true;
  END IF;
END $$;

-- Whether a table that has taken another's name leaves most events as they are, as a copy does. There are two samples
-- of the published keys: of all, which shows rows that it lacks, and of those that its own rows lead to.
CREATE OR REPLACE FUNCTION @schema@.is_copy(target @schema@.contracts, source regclass, marker name) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  marks   @schema@.mark[] := '{}';
  reached text[];
  keys    text[] := ARRAY(
    SELECT s.key FROM @schema@.state s WHERE s.contract = target.contract AND s.hash <> '' AND s.epoch = ANY (target.good_epochs)
    ORDER BY s.key LIMIT 200
  );
BEGIN@swapped_inserts@
  IF marker IS NOT NULL THEN
    EXECUTE format(
      'SELECT ARRAY(SELECT m FROM %s t, unnest(@schema@.%I(NULL, t.*)) m WHERE m.key IS NOT NULL LIMIT 200)', source, marker
    ) INTO marks;
  END IF;
  reached := ARRAY(
    SELECT s.key FROM @schema@.state s
    WHERE s.contract = target.contract AND s.key = ANY ((SELECT @schema@.reached_keys(target.contract, marks, 200))::text[])
      AND s.hash <> '' AND s.epoch = ANY (target.good_epochs)
  );
  -- Where its rows lead to no key, nothing speaks for it.
  RETURN (SELECT count(*) FROM @schema@.differences(target, keys)) * 2 < CASE reached WHEN '{}' THEN 1 ELSE cardinality(keys) END
    AND (SELECT count(*) FROM @schema@.differences(target, reached)) * 2 < greatest(1, cardinality(reached));
END $$;

-- Brings a contract's routines up to date where the meaning is certain, and returns whether they can run. It waits for
-- no lock, and takes none that a writer needs.
CREATE OR REPLACE FUNCTION @schema@.relink(name text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER
@settings@ SET lock_timeout = 1 SET check_function_bodies = off
AS $$
DECLARE
  target   @schema@.contracts := @schema@.mapped(name);
  was      @schema@.linked := (SELECT k FROM @schema@.linked k WHERE k.contract = name);
  now      record := @schema@.survey(name);
  template text;
  swapped  @schema@.links[];
  link     @schema@.links;
BEGIN
  IF now.current AND was.fault IS NULL THEN RETURN true; END IF;
  IF now.fault = was.fault AND (was.failed_at > clock_timestamp() - interval '10 s') IS NOT FALSE
    AND NOT @schema@.is_restored()
  THEN
    RETURN false;
  END IF;
  IF NOT pg_try_advisory_xact_lock(hashtext('@schema@'), 1) THEN
    RAISE lock_not_available USING MESSAGE = 'eventpact: another transaction is changing the outbox';
  END IF;
  PERFORM @schema@.settle();
  UPDATE @schema@.linked k SET fault = NULL, failed_facts = NULL, failed_at = NULL WHERE k.contract = name RETURNING * INTO was;
  now := @schema@.survey(name);
  IF now.fault IS NOT NULL THEN
    UPDATE @schema@.linked k SET fault = now.fault WHERE k.contract = name;
    RETURN false;
  END IF;

  BEGIN
    IF @schema@.may_be_stale(was.facts, now.links) THEN
      PERFORM @schema@.owe_sweep(name, 'a change to its tables', settled => true);
    END IF;
    swapped := ARRAY(
      SELECT DISTINCT ON (n.relid) n FROM unnest(now.links) n JOIN @schema@.links l USING (contract, placeholder) WHERE n.relid <> l.relid
    );
    DELETE FROM @schema@.links l WHERE l.contract = name;
    INSERT INTO @schema@.links SELECT * FROM unnest(now.links);
    UPDATE @schema@.linked k SET facts = now.facts WHERE k.contract = name;
    -- New partitions and triggers change no name and no type.
    IF NOT now.named OR EXISTS (SELECT FROM unnest(was.facts) f WHERE f ~ '^(column|label)' AND f <> ALL (now.facts)) THEN
      FOREACH template IN ARRAY was.templates LOOP
        EXECUTE @schema@.render(template, now.links);
      END LOOP;
      PERFORM @schema@.build_events(target, '{}');
    END IF;
    FOREACH link IN ARRAY swapped LOOP
      CONTINUE WHEN @schema@.is_copy(target, link.relid, link.marker);
      RAISE 'the table that has taken the name % gives other events', link.relid::regclass;
    END LOOP;
  EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR feature_not_supported OR raise_exception THEN
    -- No row's value can be in these messages: they come from parsing the routines.
    UPDATE @schema@.linked k SET failed_facts = now.facts, failed_at = clock_timestamp(),
      fault = SQLERRM || '; make the mapping fit the tables, and run `eventpact db install`'
    WHERE k.contract = name;
    RETURN false;
  END;
  RETURN true;
END $$;

-- As `relink`, for an application's transaction: it never fails, and leaves a known fault to drains.
CREATE OR REPLACE FUNCTION @schema@.try_relink(name text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT @schema@.reads_committed() OR @schema@.is_stuck(name) THEN RETURN false; END IF;
  RETURN @schema@.relink(name);
EXCEPTION WHEN OTHERS THEN
  RETURN false;
END $$;

CREATE OR REPLACE FUNCTION @schema@.is_stuck(name text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  RETURN EXISTS (SELECT FROM @schema@.linked k WHERE k.contract = name AND k.fault IS NOT NULL);
END $$;
