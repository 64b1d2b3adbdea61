-- PostgreSQL's tables as DDL that is read and never run. Domains and partitions become checks on their tables.
WITH RECURSIVE own AS (
  SELECT c.oid, format('%I.%I', n.nspname, c.relname) AS name, c.relkind, c.relispartition,
    CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid ELSE c.oid END AS root
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p') AND c.relpersistence <> 't'
), layers AS (
  SELECT a.attrelid, a.attnum, a.attname, a.attgenerated, a.atttypid AS type, a.atttypmod AS size, a.attnotnull AS required
  FROM own JOIN pg_attribute a ON a.attrelid = own.oid WHERE a.attnum > 0 AND NOT a.attisdropped AND NOT own.relispartition
  UNION ALL
  SELECT l.attrelid, l.attnum, l.attname, l.attgenerated, t.typbasetype, t.typtypmod, l.required OR t.typnotnull
  FROM layers l JOIN pg_type t ON t.oid = l.type WHERE t.typtype = 'd'
)
SELECT 1, format('CREATE TYPE %s AS ENUM (%s)', enumtypid::regtype,
  string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder))
FROM pg_enum GROUP BY enumtypid
UNION ALL
SELECT 2, format('CREATE TABLE %s (%s)', own.name, string_agg(concat_ws(' ', quote_ident(l.attname), format_type(l.type, l.size),
  CASE WHEN l.required THEN 'NOT NULL' END, CASE WHEN l.attgenerated <> '' THEN 'GENERATED ALWAYS AS (0) STORED' END),
  ', ' ORDER BY l.attnum))
FROM own JOIN layers l ON l.attrelid = own.oid JOIN pg_type t ON t.oid = l.type AND t.typtype <> 'd' GROUP BY own.name
UNION ALL
SELECT DISTINCT CASE k.contype WHEN 'f' THEN 4 ELSE 3 END, format('ALTER TABLE %s ADD %s', root.name, pg_get_constraintdef(k.oid))
FROM own JOIN own root ON root.oid = own.root JOIN pg_constraint k ON k.conrelid = own.oid
WHERE k.conparentid = 0 AND (k.contype = 'f' OR k.contype IN ('p', 'c') AND NOT own.relispartition)
UNION ALL
SELECT 3, format('CREATE UNIQUE INDEX ON %s (%s)', root.name,
  (SELECT string_agg(pg_get_indexdef(i.indexrelid, n, false), ', ' ORDER BY n) FROM generate_series(1, i.indnkeyatts) n))
FROM own JOIN own root ON root.oid = own.root JOIN pg_index i ON i.indrelid = own.oid
WHERE i.indisunique AND i.indpred IS NULL AND (own.relispartition OR NOT i.indisprimary)
UNION ALL
SELECT 3, format('ALTER TABLE %s ADD %s', own.name,
  regexp_replace(pg_get_constraintdef(k.oid), '\mVALUE\M', replace(quote_ident(l.attname), '\', '\\'), 'g'))
FROM own JOIN layers l ON l.attrelid = own.oid JOIN pg_constraint k ON k.contypid = l.type AND k.contype = 'c'
UNION ALL
SELECT 3, format('ALTER TABLE %s ADD CHECK (%s)', root.name, string_agg(coalesce(pg_get_partition_constraintdef(own.oid), 'true'), ' OR '))
FROM own JOIN own root ON root.oid = own.root WHERE own.relispartition AND own.relkind = 'r' GROUP BY root.name
ORDER BY 1, 2
