-- What the catalog says about a contract's tables now. Nothing here writes, or waits for a table.

CREATE OR REPLACE FUNCTION @schema@.is_restored() RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM @schema@.home h WHERE h.table_oid <> h.tableoid OR NOT h.written = h.xmin);

-- A type without its domains. `digits` are those after the point, or the bits of an integer or a float.
CREATE OR REPLACE FUNCTION @schema@.base_type(INOUT type oid, modifier integer, OUT kind text, OUT digits integer)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  found_type record;
  brackets   text := '';
BEGIN
  LOOP
    SELECT t.typname, t.typtype, t.typcategory, t.typbasetype, t.typtypmod, t.typelem INTO found_type
    FROM pg_type t WHERE t.oid = type;
    IF found_type.typtype = 'd' THEN
      type := found_type.typbasetype;
      modifier := greatest(modifier, found_type.typtypmod);
    ELSIF found_type.typcategory = 'A' THEN
      type := found_type.typelem;
      brackets := '[]';
    ELSE
      EXIT;
    END IF;
  END LOOP;
  -- The routines would not find the operators of a type outside their search path.
  kind := CASE WHEN found_type.typtype = 'e' THEN 'enum' WHEN pg_type_is_visible(type) THEN found_type.typname ELSE 'other' END;
  digits := CASE
    WHEN kind = 'numeric' THEN CASE WHEN modifier < 0 THEN 16383 ELSE (((modifier - 4) & 2047) # 1024) - 1024 END
    WHEN kind IN ('time', 'timestamp', 'timestamptz') THEN CASE WHEN modifier < 0 THEN 6 ELSE modifier END
    WHEN kind IN ('int2', 'int4', 'int8', 'float4', 'float8') THEN right(kind, 1)::integer * 8
  END;
  kind := kind || brackets;
END $$;

-- A contract's links as they would be now, each with a fault if its meaning is not certain. A table is known by its name
-- if that still is a table's, and else by its oid. A column is known by its number: one that has merely taken a mapped
-- name may hold anything.
CREATE OR REPLACE FUNCTION @schema@.find_links(name text) RETURNS @schema@.links[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
  restored boolean := @schema@.is_restored();
  install  text := '; make the mapping fit the tables, and run `eventpact db install`';
BEGIN
  RETURN ARRAY(
    SELECT ROW(
      l.contract, l.placeholder, l.source, l.watcher, l.marker, l.schema_name, l.table_name, l.column_name, l.kinds, l.digits,
      l.log_place, t.oid, a.attnum, a.place, t.nspname, t.relname, a.attname, CASE
        WHEN t.oid IS NULL THEN format('the table %I.%I does not exist%s', l.seen_schema, l.seen_table, install)
        WHEN t.oid <> known.relid AND t.oid <= (SELECT k.newest_table FROM @schema@.linked k WHERE k.contract = name) THEN
          format('an older table has taken the name %s%s', t.oid::regclass, install)
        WHEN EXISTS (
          SELECT FROM pg_attribute o
          WHERE o.attrelid = t.oid AND o.attname IN (l.column_name, l.seen_column) AND o.attnum IS DISTINCT FROM a.attnum OFFSET 0
        ) THEN format('another column has taken the name %s.%I%s', t.oid::regclass, l.column_name, install)
        WHEN a.attnum IS NULL THEN format('the column %s.%I does not exist%s', t.oid::regclass, l.seen_column, install)
        WHEN known.relid IS NULL AND l.place <> a.place THEN
          format('the columns of %s had changed when it was dumped%s', t.oid::regclass, install)
        WHEN y.kind <> ALL (l.kinds) OR y.digits > l.digits THEN format(
          'the mapping was not written for %s.%I as %s%s', t.oid::regclass, a.attname, format_type(a.atttypid, a.atttypmod), install
        )
        WHEN a.attgenerated = 'v' AND l.marker IS NOT NULL THEN format(
          'nothing shows changes to the virtual column %s.%I; make it STORED, or write its expression in the mapping',
          t.oid::regclass, a.attname
        )
        WHEN NOT has_schema_privilege(t.relnamespace, 'USAGE') THEN
          format('%1$I may not use the schema %2$I; run GRANT USAGE ON SCHEMA %2$I TO %1$I', current_user, t.nspname)
        WHEN NOT has_column_privilege(t.oid, a.attnum, 'SELECT') THEN
          format('%1$I may not read %2$s; run GRANT SELECT ON %2$s TO %1$I', current_user, t.oid::regclass)
        WHEN row_security_active(t.oid) THEN format(
          'row-level security on %2$s could hide rows from %1$I, which would pass for deleted; run ALTER ROLE %1$I BYPASSRLS',
          current_user, t.oid::regclass
        )
        WHEN l.log_place > 0 THEN @schema@.log_fault(t.oid, a.attname, a.attgenerated)
      END
    )::@schema@.links
    FROM @schema@.links l
    CROSS JOIN LATERAL (SELECT CASE WHEN NOT restored THEN l.relid END) known (relid)
    LEFT JOIN LATERAL (
      SELECT c.oid, c.relnamespace, (SELECT n.nspname FROM pg_namespace n WHERE n.oid = c.relnamespace), c.relname
      FROM pg_class c
      WHERE c.relkind IN ('r', 'p') AND (c.oid = known.relid OR c.relname IN (l.table_name, l.seen_table) AND (
        SELECT (n.nspname, c.relname) IN ((l.schema_name, l.table_name), (l.seen_schema, l.seen_table))
        FROM pg_namespace n WHERE n.oid = c.relnamespace
      ))
      ORDER BY c.relname <> l.table_name, c.relname <> l.seen_table, c.oid = known.relid LIMIT 1
    ) t ON true
    LEFT JOIN LATERAL (
      SELECT a.*, a.attnum - (
        SELECT count(*)::integer FROM pg_attribute d WHERE d.attrelid = t.oid AND d.attnum BETWEEN 1 AND a.attnum AND d.attisdropped
      ) AS place
      FROM pg_attribute a
      WHERE a.attrelid = t.oid AND NOT a.attisdropped AND a.attnum = CASE WHEN t.oid = known.relid THEN l.attnum ELSE (
        SELECT o.attnum FROM pg_attribute o WHERE o.attrelid = t.oid AND o.attname = l.seen_column
      ) END
      OFFSET 0
    ) a ON true
    CROSS JOIN @schema@.base_type(a.atttypid, a.atttypmod) y
    WHERE l.contract = name ORDER BY l.placeholder
  );
END $$;

-- A table with its partitions and inheritance children. A partition gets its parent's row triggers by itself.
CREATE OR REPLACE FUNCTION @schema@.members(parent oid)
RETURNS TABLE (relid oid, joined text, is_partition boolean) LANGUAGE sql STABLE BEGIN ATOMIC
  WITH RECURSIVE tree (relid, joined) AS (
    SELECT parent, NULL::text WHERE parent IS NOT NULL
    UNION ALL
    SELECT i.* FROM tree, LATERAL (SELECT i.inhrelid, i.xmin::text FROM pg_inherits i WHERE i.inhparent = tree.relid OFFSET 0) i
  )
  SELECT t.relid, t.joined, t.joined IS NOT NULL AND (SELECT c.relispartition FROM pg_class c WHERE c.oid = t.relid) FROM tree t;
END;

-- All that can change a contract's events without firing a trigger. A catalog row gets a new xmin whenever it is
-- altered, so even a change that was undone shows. Rows may have come with a new fact that has a `holder`.
CREATE OR REPLACE FUNCTION @schema@.facts(links @schema@.links[]) RETURNS TABLE (fact text, holder oid)
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN QUERY
  SELECT f.fact, NULL::oid
  FROM unnest(links) l,
    LATERAL (SELECT a.xmin, a.atttypid FROM pg_attribute a WHERE a.attrelid = l.relid AND a.attnum = l.attnum OFFSET 0) a,
    LATERAL (
      SELECT concat_ws(' ', 'column', l.relid, l.attnum, a.xmin)
      UNION ALL
      SELECT concat_ws(' ', 'label', e.oid, e.xmin) FROM @schema@.base_type(a.atttypid, -1) y, pg_enum e
      WHERE l.kinds && '{enum,enum[]}' IS NOT FALSE AND e.enumtypid = y.type OFFSET 0
    ) f (fact)
  UNION
  SELECT f.fact, m.relid
  FROM (SELECT DISTINCT l.relid, l.watcher, l.log_place IS NOT NULL AS logged FROM unnest(links) l) l,
    @schema@.members(l.relid) m, LATERAL (
    -- A partition has no trigger for TRUNCATE, which gives it a new file.
    SELECT concat_ws(' ', 'table', m.relid, m.joined, (SELECT c.relfilenode FROM pg_class c WHERE c.oid = m.relid AND m.is_partition))
    UNION ALL
    SELECT concat_ws(' ', 'trigger', g.oid, g.xmin) FROM pg_trigger g
    WHERE g.tgrelid = m.relid AND g.tgfoid = to_regproc('@schema@.' || l.watcher)
    UNION ALL
    SELECT concat_ws(' ', 'published', r.oid, p.xmin) FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid
    WHERE l.logged AND p.pubname = '@log@' AND r.prrelid = m.relid OFFSET 0
  ) f (fact);@function_facts@
END $$;

-- Whether keys may have gone stale since these facts held. A new label, or a new partition that is empty, changes no event.
CREATE OR REPLACE FUNCTION @schema@.may_be_stale(facts text[], links @schema@.links[]) RETURNS boolean
LANGUAGE plpgsql STABLE SET lock_timeout = 1 AS $$
BEGIN
  RETURN NOT facts <@ ARRAY(SELECT f.fact FROM @schema@.facts(links) f) OR EXISTS (
    SELECT FROM (SELECT f.holder FROM @schema@.facts(links) f WHERE f.fact <> ALL (facts) OFFSET 0) f
    WHERE (SELECT c.relkind = 'f' OR pg_relation_size(c.oid) > 0 FROM pg_class c WHERE c.oid = f.holder)
  );
EXCEPTION WHEN lock_not_available THEN
  RETURN true;
END $$;

-- How a contract stands. Its routines are `named` rightly if they read the columns that they were written for, and
-- `current` if nothing else has changed either.
CREATE OR REPLACE FUNCTION @schema@.survey(
  name text, OUT links @schema@.links[], OUT facts text[], OUT fault text, OUT named boolean, OUT current boolean
) LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_bitmapscan = on AS $$
DECLARE
  was record;
BEGIN
  SELECT k.facts, k.fault, k.failed_facts INTO STRICT was FROM @schema@.linked k WHERE k.contract = name;
  links := @schema@.find_links(name);
  facts := ARRAY(SELECT f.fact FROM @schema@.facts(links) f ORDER BY f.fact COLLATE "C");
  fault := coalesce(
    (SELECT l.fault FROM unnest(links) l WHERE l.fault IS NOT NULL LIMIT 1), CASE WHEN facts = was.failed_facts THEN was.fault END
  );@function_fault@
  named := links = ARRAY(SELECT l FROM @schema@.links l WHERE l.contract = name ORDER BY l.placeholder);
  current := fault IS NULL AND named AND facts = was.facts AND NOT @schema@.is_restored();
END $$;

-- It is volatile, so that at READ COMMITTED it sees a migration that its caller's snapshot lacks. Other levels only compare.
CREATE OR REPLACE FUNCTION @schema@.require_link(name text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  now record;
BEGIN
  SELECT * INTO now FROM @schema@.survey(name);
  IF now.current OR now.fault IS NULL AND now.named AND NOT @schema@.reads_committed() THEN RETURN true; END IF;
  RAISE SQLSTATE '55EP0' USING MESSAGE = format(
    'eventpact: %s cannot be read: %s', name, coalesce(now.fault, 'its tables have changed; run `eventpact db drain`')
  );
END $$;

-- The guard in every query of a contract's tables. It is declared immutable so that the planner works it out once. DDL on
-- any of the query's tables throws that plan away.
CREATE OR REPLACE FUNCTION @schema@.is_linked(name text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN @schema@.require_link(name);
END $$;
