-- Each object's key in pg_depend, whether it is a table, and its definition, in the order of the file.
-- An object that is left out on purpose has no definition.
WITH outboxes AS (
  SELECT c.relnamespace AS oid FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
  WHERE (c.relname, a.attname) IN (('contracts', 'claim_uri'), ('installation', 'layout'))
  GROUP BY 1 HAVING count(*) = 2
), parts AS (
  -- What an extension or another object makes. A partition key is part of its own table.
  SELECT classid, objid FROM pg_depend WHERE deptype IN ('e', 'i') AND objsubid = 0
), schemas AS (
  SELECT oid, quote_ident(nspname) AS name FROM pg_namespace
  WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND oid NOT IN (TABLE outboxes)
), relations AS (
  SELECT c.*, c.oid::regclass::text AS name FROM pg_class c JOIN schemas s ON s.oid = c.relnamespace
  WHERE ('pg_class'::regclass::oid, c.oid) NOT IN (TABLE parts)
), types AS (
  SELECT t.*, format_type(t.oid, NULL) AS name FROM pg_type t JOIN schemas s ON s.oid = t.typnamespace
  WHERE ('pg_type'::regclass::oid, t.oid) NOT IN (TABLE parts)
), routines AS (
  SELECT p.*, format('%s.%I', s.name, p.proname) AS name FROM pg_proc p JOIN schemas s ON s.oid = p.pronamespace
  WHERE ('pg_proc'::regclass::oid, p.oid) NOT IN (TABLE parts)
), callers AS (
  -- These stand apart from their table, which the routine may need.
  SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND refobjid IN (SELECT oid FROM routines)
), defaults AS (
  SELECT d.*, a.attname, pg_get_expr(d.adbin, d.adrelid) AS value,
    a.attgenerated = '' AND ('pg_attrdef'::regclass::oid, d.oid) IN (TABLE callers) AS is_apart
  FROM pg_attrdef d JOIN relations r ON r.oid = d.adrelid JOIN pg_attribute a ON (a.attrelid, a.attnum) = (d.adrelid, d.adnum)
), constraints AS (
  SELECT k.*, format('CONSTRAINT %I %s', k.conname, pg_get_constraintdef(k.oid)) AS definition,
    k.contype = 'f' OR NOT k.convalidated OR ('pg_constraint'::regclass::oid, k.oid) IN (TABLE callers)
      -- CREATE TABLE would merge two keys on the same columns.
      OR k.contype = 'u' AND count(*) FILTER (WHERE k.contype IN ('p', 'u')) OVER (PARTITION BY k.conrelid, k.conkey) > 1
      AS is_apart
  FROM pg_constraint k JOIN relations r ON r.oid = k.conrelid
  WHERE k.contype IN ('p', 'u', 'c', 'x') OR k.contype = 'f' AND k.conparentid = 0
), sequences AS (
  SELECT s.seqrelid, s.seqtypid, d.deptype, d.refobjid, d.refobjsubid, concat_ws(' ',
    'INCREMENT ' || nullif(s.seqincrement, 1), 'MINVALUE ' || nullif(s.seqmin, 1),
    CASE WHEN s.seqmax NOT IN (32767, 2147483647, 9223372036854775807) THEN 'MAXVALUE ' || s.seqmax END,
    'START ' || nullif(s.seqstart, 1), 'CACHE ' || nullif(s.seqcache, 1), CASE WHEN s.seqcycle THEN 'CYCLE' END) AS options
  FROM pg_sequence s LEFT JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = s.seqrelid
    AND d.refclassid = 'pg_class'::regclass AND d.deptype IN ('a', 'i')
), lines AS (
  SELECT r.oid, a.attnum::int AS place, ''::name AS name, concat_ws(' ',
    quote_ident(a.attname), format_type(a.atttypid, a.atttypmod),
    'COLLATE ' || nullif(a.attcollation, t.typcollation)::regcollation::text,
    CASE a.attgenerated
      WHEN 's' THEN format('GENERATED ALWAYS AS (%s) STORED', d.value)
      WHEN 'v' THEN format('GENERATED ALWAYS AS (%s) VIRTUAL', d.value)
      ELSE 'DEFAULT ' || d.value END,
    'GENERATED ' || CASE a.attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END || ' AS IDENTITY'
      || CASE s.options WHEN '' THEN '' ELSE ' (' || s.options || ')' END,
    CASE WHEN a.attnotnull THEN 'NOT NULL' END) AS line
  FROM (SELECT oid FROM relations WHERE relkind IN ('r', 'p') UNION SELECT typrelid FROM types) r
  JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped
  JOIN pg_type t ON t.oid = a.atttypid
  LEFT JOIN defaults d ON (d.adrelid, d.adnum) = (r.oid, a.attnum) AND NOT d.is_apart
  LEFT JOIN sequences s ON (s.refobjid, s.refobjsubid, s.deptype) = (r.oid, a.attnum, 'i')
  UNION ALL
  SELECT conrelid, 10000 + strpos('puxc', contype::text), conname, definition FROM constraints WHERE NOT is_apart
), bodies AS (
  SELECT oid, string_agg(E'\n    ' || line, ',' ORDER BY place, name COLLATE "C") || E'\n' AS body FROM lines GROUP BY oid
), objects (catalog, oid, stage, owner, place, name, definition) AS (
  SELECT 'pg_namespace', oid, 1, name, 0, '', 'CREATE SCHEMA IF NOT EXISTS ' || name FROM schemas
  WHERE name <> 'public' AND (('pg_namespace'::regclass::oid, oid) NOT IN (TABLE parts) OR oid IN (SELECT relnamespace FROM relations))
  UNION ALL
  SELECT 'pg_extension', oid, 2, extname::text, 0, '',
    format('CREATE EXTENSION IF NOT EXISTS %I WITH SCHEMA %s', extname, extnamespace::regnamespace)
  FROM pg_extension WHERE extname <> 'plpgsql'
  UNION ALL
  SELECT 'pg_collation', c.oid, 3, c.oid::regcollation::text, 0, '', format('CREATE COLLATION %s (%s%s)', c.oid::regcollation,
    CASE c.collprovider WHEN 'c' THEN format('lc_collate = %L, lc_ctype = %L', c.collcollate, c.collctype)
      -- The column of the locale has had three names.
      ELSE format('provider = %s, locale = %L', CASE c.collprovider WHEN 'i' THEN 'icu' ELSE 'builtin' END,
        coalesce(to_jsonb(c) ->> 'colllocale', to_jsonb(c) ->> 'colliculocale', c.collcollate::text)) END,
    concat(', rules = ' || quote_literal(to_jsonb(c) ->> 'collicurules'), CASE WHEN NOT c.collisdeterministic THEN ', deterministic = false' END))
  FROM pg_collation c JOIN schemas s ON s.oid = c.collnamespace WHERE ('pg_collation'::regclass::oid, c.oid) NOT IN (TABLE parts)
  UNION ALL
  SELECT 'pg_ts_dict', d.oid, 3, d.oid::regdictionary::text, 0, '', format('CREATE TEXT SEARCH DICTIONARY %s (TEMPLATE = %s.%I%s)',
    d.oid::regdictionary, t.tmplnamespace::regnamespace, t.tmplname, ', ' || d.dictinitoption)
  FROM pg_ts_dict d JOIN schemas s ON s.oid = d.dictnamespace JOIN pg_ts_template t ON t.oid = d.dicttemplate
  WHERE ('pg_ts_dict'::regclass::oid, d.oid) NOT IN (TABLE parts)
  UNION ALL
  SELECT 'pg_ts_config', c.oid, 3, c.oid::regconfig::text, 1, '',
    format('CREATE TEXT SEARCH CONFIGURATION %s (PARSER = %s.%I)%s', c.oid::regconfig, p.prsnamespace::regnamespace, p.prsname, (
      SELECT string_agg(format(E';\nALTER TEXT SEARCH CONFIGURATION %s ADD MAPPING FOR %I WITH %s', c.oid::regconfig, t.alias, m.list), '' ORDER BY t.tokid)
      FROM ts_token_type(p.oid) t JOIN (
        SELECT maptokentype, string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno) AS list
        FROM pg_ts_config_map WHERE mapcfg = c.oid GROUP BY 1) m ON m.maptokentype = t.tokid))
  FROM pg_ts_config c JOIN schemas s ON s.oid = c.cfgnamespace JOIN pg_ts_parser p ON p.oid = c.cfgparser
  WHERE ('pg_ts_config'::regclass::oid, c.oid) NOT IN (TABLE parts)
  UNION ALL
  SELECT 'pg_type', t.oid, 4, t.name, 0, '', CASE t.typtype
    WHEN 'e' THEN format(E'CREATE TYPE %s AS ENUM (%s\n)', t.name,
      (SELECT string_agg(E'\n    ' || quote_literal(enumlabel), ',' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
    WHEN 'd' THEN concat_ws(' ', 'CREATE DOMAIN', t.name, 'AS', format_type(t.typbasetype, t.typtypmod),
      'COLLATE ' || nullif(t.typcollation, (SELECT typcollation FROM pg_type WHERE oid = t.typbasetype))::regcollation::text,
      'DEFAULT ' || pg_get_expr(t.typdefaultbin, 0), CASE WHEN t.typnotnull THEN 'NOT NULL' END)
    WHEN 'c' THEN format('CREATE TYPE %s AS (%s)', t.name, b.body)
    WHEN 'r' THEN format('CREATE TYPE %s AS RANGE (subtype = %s)', t.name, (SELECT rngsubtype::regtype FROM pg_range WHERE rngtypid = t.oid))
    END
  FROM types t LEFT JOIN bodies b ON b.oid = t.typrelid
  UNION ALL
  SELECT 'pg_constraint', k.oid, 4, t.name, 1, k.conname::text,
    format('ALTER DOMAIN %s ADD CONSTRAINT %I %s', t.name, k.conname, pg_get_constraintdef(k.oid))
  FROM pg_constraint k JOIN types t ON t.oid = k.contypid WHERE k.contype = 'c'
  UNION ALL
  SELECT 'pg_proc', p.oid, 5, p.name, 0, pg_get_function_identity_arguments(p.oid), CASE
    WHEN p.prokind <> 'a' THEN rtrim(pg_get_functiondef(p.oid), E'\n')
    ELSE (SELECT format('CREATE AGGREGATE %s(%s) (%s)', p.name, coalesce(nullif(pg_get_function_arguments(p.oid), ''), '*'), concat_ws(', ',
        'SFUNC = ' || split_part(a.aggtransfn::regprocedure::text, '(', 1), 'STYPE = ' || a.aggtranstype::regtype,
        'FINALFUNC = ' || split_part(nullif(a.aggfinalfn::oid, 0)::regprocedure::text, '(', 1),
        CASE WHEN a.aggfinalextra THEN 'FINALFUNC_EXTRA' END, 'INITCOND = ' || quote_literal(a.agginitval)))
      FROM pg_aggregate a WHERE a.aggfnoid = p.oid) END
  FROM routines p
  UNION ALL
  SELECT 'pg_operator', o.oid, 6, o.oid::regoperator::text, 0, '', format('CREATE OPERATOR %s.%s (%s)', s.name, o.oprname, concat_ws(', ',
    'FUNCTION = ' || split_part(o.oprcode::regprocedure::text, '(', 1),
    'LEFTARG = ' || nullif(o.oprleft, 0)::regtype, 'RIGHTARG = ' || nullif(o.oprright, 0)::regtype))
  FROM pg_operator o JOIN schemas s ON s.oid = o.oprnamespace
  WHERE o.oprcode <> 0 AND ('pg_operator'::regclass::oid, o.oid) NOT IN (TABLE parts)
  UNION ALL
  SELECT 'pg_class', r.oid, 7, r.name, 0, '',
    concat_ws(' ', 'CREATE SEQUENCE', r.name, 'AS ' || nullif(s.seqtypid::regtype::text, 'bigint'), nullif(s.options, ''))
  FROM relations r JOIN sequences s ON s.seqrelid = r.oid
  UNION ALL
  SELECT 'pg_class', r.oid, 8, r.name, 0, '', format('CREATE %sTABLE %s (%s)%s',
    CASE r.relpersistence WHEN 'u' THEN 'UNLOGGED ' END, r.name, b.body, ' PARTITION BY ' || pg_get_partkeydef(r.oid))
  FROM relations r LEFT JOIN bodies b ON b.oid = r.oid WHERE r.relkind IN ('r', 'p')
  UNION ALL
  SELECT 'owned', r.oid, 8, t.name, 1, r.name, format('ALTER SEQUENCE %s OWNED BY %s.%I', r.name, t.name, a.attname)
  FROM relations r JOIN sequences s ON s.seqrelid = r.oid JOIN relations t ON t.oid = s.refobjid AND t.relkind IN ('r', 'p')
  JOIN pg_attribute a ON (a.attrelid, a.attnum) = (t.oid, s.refobjsubid)
  UNION ALL
  SELECT 'pg_attrdef', d.oid, 8, r.name, 2, d.attname::text, format('ALTER TABLE ONLY %s ALTER COLUMN %I SET DEFAULT %s', r.name, d.attname, d.value)
  FROM defaults d JOIN relations r ON r.oid = d.adrelid WHERE d.is_apart AND r.relkind IN ('r', 'p')
  UNION ALL
  SELECT 'pg_constraint', k.oid, CASE k.contype WHEN 'f' THEN 10 ELSE 8 END, r.name, 3, k.conname::text, format('ALTER TABLE %s ADD %s', r.name, k.definition)
  FROM constraints k JOIN relations r ON r.oid = k.conrelid WHERE k.is_apart
  UNION ALL
  SELECT 'pg_class', x.oid, CASE r.relkind WHEN 'm' THEN 11 ELSE 8 END, r.name, 4, x.name, pg_get_indexdef(x.oid)
  FROM pg_index i JOIN relations r ON r.oid = i.indrelid JOIN relations x ON x.oid = i.indexrelid WHERE i.indisvalid
  UNION ALL
  -- FULL is left out, since an install may have set it. A table whose identity's index is gone behaves as under NOTHING.
  SELECT 'identity', r.oid, 10, r.name, 100, '', format('ALTER TABLE %s REPLICA IDENTITY %s', r.name,
    coalesce('USING INDEX ' || quote_ident(x.relname), 'NOTHING'))
  FROM relations r LEFT JOIN pg_index i ON i.indrelid = r.oid AND i.indisreplident AND i.indisvalid
  LEFT JOIN pg_class x ON x.oid = i.indexrelid WHERE r.relkind = 'r' AND r.relreplident IN ('i', 'n')
  UNION ALL
  -- A child is whole before it joins its parent, so that its columns keep their order and its indexes their names.
  SELECT 'inherits', c.oid, 9, c.name, i.inhseqno, '', CASE
    WHEN c.relispartition THEN format('ALTER TABLE %s ATTACH PARTITION %s %s', p.name, c.name, pg_get_expr(c.relpartbound, c.oid))
    ELSE format('ALTER TABLE %s INHERIT %s', c.name, p.name) END
  FROM pg_inherits i JOIN relations c ON c.oid = i.inhrelid JOIN relations p ON p.oid = i.inhparent WHERE c.relkind IN ('r', 'p')
  UNION ALL
  SELECT 'pg_class', r.oid, 11, r.name, 0, '', format(E'CREATE %sVIEW %s AS\n%s%s', CASE r.relkind WHEN 'm' THEN 'MATERIALIZED ' END,
    r.name, rtrim(pg_get_viewdef(r.oid), ';'), CASE r.relkind WHEN 'm' THEN E'\nWITH NO DATA' END)
  FROM relations r WHERE r.relkind IN ('v', 'm')
  UNION ALL
  SELECT 'pg_rewrite', w.oid, 12, r.name, 0, w.rulename::text, rtrim(pg_get_ruledef(w.oid), ';')
  FROM pg_rewrite w JOIN relations r ON r.oid = w.ev_class WHERE w.rulename <> '_RETURN'
  UNION ALL
  SELECT 'pg_trigger', t.oid, 12, r.name, 1, t.tgname::text, concat(pg_get_triggerdef(t.oid), E';\nALTER TABLE ' || r.name
    || CASE t.tgenabled WHEN 'D' THEN ' DISABLE' WHEN 'R' THEN ' ENABLE REPLICA' WHEN 'A' THEN ' ENABLE ALWAYS' END
    || ' TRIGGER ' || quote_ident(t.tgname))
  FROM pg_trigger t JOIN relations r ON r.oid = t.tgrelid WHERE NOT t.tgisinternal AND t.tgparentid = 0
  UNION ALL
  SELECT 'pg_class', oid, 0, '', 0, '', NULL FROM pg_class WHERE relnamespace IN (TABLE outboxes) OR relkind = 'f'
  UNION ALL
  SELECT 'pg_proc', oid, 0, '', 0, '', NULL FROM pg_proc WHERE pronamespace IN (TABLE outboxes)
)
SELECT catalog || ' ' || oid, stage = 8 AND place = 0, definition FROM objects
ORDER BY stage, owner COLLATE "C", place, name COLLATE "C"
