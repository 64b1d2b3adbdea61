-- `capture: log`: the publication of the mapped tables, and their replica identities.
--
-- PostgreSQL refuses every UPDATE and DELETE on a published table whose identity it cannot log. So a table joins only
-- once its identity is right, and each partition joins by itself: a new one does not inherit its parent's identity.

-- Whether REPLICA IDENTITY FULL makes writes fail because of somebody else's publication: one that has a column list,
-- or on PostgreSQL 18 one that leaves out a generated column.
CREATE OR REPLACE FUNCTION @schema@.others_refuse_full(source oid) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
  family oid[] := ARRAY(SELECT a.relid FROM pg_partition_ancestors(source) a) || source;
BEGIN
  RETURN EXISTS (
    SELECT FROM pg_publication p LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = ANY (family)
    WHERE p.pubname <> '@log@' AND (p.pubupdate OR p.pubdelete)
      AND (r.oid IS NOT NULL OR p.puballtables OR EXISTS (
        SELECT FROM pg_publication_namespace n JOIN pg_class c ON c.relnamespace = n.pnnspid
        WHERE n.pnpubid = p.oid AND c.oid = ANY (family)
      ))
      AND (r.prattrs IS NOT NULL OR EXISTS (
        SELECT FROM pg_attribute a
        WHERE a.attrelid = source AND NOT a.attisdropped AND a.attgenerated <> ''
          AND to_jsonb(p) ->> 'pubgencols' <> CASE a.attgenerated WHEN 's' THEN 's' ELSE '' END
      ))
  );
END $$;

-- No publication can log a virtual column.
CREATE OR REPLACE FUNCTION @schema@.bears_full(source oid) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN NOT @schema@.others_refuse_full(source)
    AND NOT EXISTS (SELECT FROM pg_attribute a WHERE a.attrelid = source AND NOT a.attisdropped AND a.attgenerated = 'v');
END $$;

-- Whether the log has the old values of these columns, for each row that is updated or deleted.
CREATE OR REPLACE FUNCTION @schema@.logs_old(source oid, columns name[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
  identity "char" := (SELECT c.relreplident FROM pg_class c WHERE c.oid = source);
BEGIN
  RETURN CASE identity WHEN 'f' THEN @schema@.bears_full(source) ELSE EXISTS (
    SELECT FROM pg_index i
    WHERE i.indrelid = source AND i.indisvalid AND i.indimmediate
      AND CASE identity WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END
      AND columns <@ ARRAY(
        SELECT a.attname FROM pg_attribute a WHERE a.attrelid = source AND a.attnum = ANY ((i.indkey::smallint[])[0:i.indnkeyatts - 1])
      )
  ) END;
END $$;

-- Why the log cannot show which keys a change to this column's table affects, with the step that mends it.
CREATE OR REPLACE FUNCTION @schema@.log_fault(source oid, needed name, generated "char") RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT f.fault FROM @schema@.members(source) m, LATERAL (SELECT * FROM pg_class c WHERE c.oid = m.relid OFFSET 0) c, LATERAL (
      SELECT CASE
        WHEN c.relpersistence <> 'p' THEN format('the log lacks the changes to %1$s; run ALTER TABLE %1$s SET LOGGED', c.oid::regclass)
        WHEN generated <> '' THEN
          format('the log may lack the generated column %s.%I; choose another `capture`', c.oid::regclass, needed)
        WHEN NOT @schema@.logs_old(c.oid, ARRAY[needed]) AND NOT @schema@.bears_full(c.oid) THEN format(
          'the replica identity of %1$s lacks %2$I, and FULL would make its updates fail; create a unique index with that column, '
          'and run ALTER TABLE %1$s REPLICA IDENTITY USING INDEX with it', c.oid::regclass, needed
        )
      END
    ) f (fault)
    WHERE c.relkind = 'r' AND f.fault IS NOT NULL LIMIT 1
  );
END $$;

-- What is not as it should be, with what mends it and whether the outbox's owner may run that. The publication itself
-- has the `relid` 0, and must be mended first.
CREATE OR REPLACE FUNCTION @schema@.publication_faults() RETURNS TABLE (relid oid, fault text, command text, may boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  own     pg_publication := (SELECT p FROM pg_publication p WHERE p.pubname = '@log@');
  wanted  boolean := EXISTS (SELECT FROM @schema@.contracts c WHERE c.capture = 'log');
  options text := 'publish = ''insert, update, delete, truncate'', publish_via_partition_root = false'
    || CASE WHEN current_setting('server_version_num')::integer >= 180000 THEN ', publish_generated_columns = stored' ELSE '' END;
BEGIN
  IF own.oid IS NULL AND NOT wanted OR @schema@.is_restored() THEN RETURN; END IF;
  IF own.oid IS NULL THEN
    RETURN QUERY SELECT 0::oid, 'the publication @log@ is missing', format('CREATE PUBLICATION @log@ WITH (%s)', options),
      has_database_privilege(current_database(), 'CREATE');
    RETURN;
  ELSIF NOT (own.pubinsert AND own.pubupdate AND own.pubdelete AND own.pubtruncate) OR own.pubviaroot
    OR to_jsonb(own) ->> 'pubgencols' <> 's'
  THEN
    RETURN QUERY SELECT 0::oid, 'the publication @log@ leaves out changes', format('ALTER PUBLICATION @log@ SET (%s)', options),
      pg_has_role(own.pubowner, 'USAGE');
  END IF;
  RETURN QUERY
  SELECT c.oid,
    format(CASE
      WHEN NOT is_it.wanted THEN '%s must leave the publication @log@'
      WHEN NOT is_it.fit THEN 'the replica identity of %s does not show which keys a change affects'
      ELSE 'the publication @log@ lacks %s'
    END, c.oid::regclass),
    steps.command, pg_has_role(c.relowner, 'USAGE') AND pg_has_role(own.pubowner, 'USAGE')
  FROM (
    SELECT m.relid, array_agg(DISTINCT a.attname) AS columns
    FROM @schema@.links l, @schema@.members(l.relid) m,
      LATERAL (SELECT a.attname FROM pg_attribute a WHERE a.attrelid = l.relid AND a.attnum = l.attnum AND NOT a.attisdropped OFFSET 0) a
    WHERE l.log_place > 0 GROUP BY 1
  ) need
  FULL JOIN (SELECT r.prrelid, r.prattrs IS NULL AND r.prqual IS NULL AS whole FROM pg_publication_rel r WHERE r.prpubid = own.oid) r
    ON r.prrelid = need.relid
  CROSS JOIN LATERAL (SELECT * FROM pg_class c WHERE c.oid = coalesce(need.relid, r.prrelid) OFFSET 0) c
  CROSS JOIN LATERAL (
    SELECT fit, need.relid IS NOT NULL AND c.relkind = 'r' AND c.relpersistence = 'p' AND (fit OR @schema@.bears_full(c.oid)) AS wanted
    FROM @schema@.logs_old(c.oid, need.columns) fit OFFSET 0
  ) is_it
  CROSS JOIN LATERAL (SELECT format(concat_ws('; ',
    CASE WHEN r.whole IS NOT NULL AND NOT (r.whole AND is_it.wanted) THEN 'ALTER PUBLICATION @log@ DROP TABLE ONLY %1$s' END,
    CASE
      WHEN is_it.wanted AND NOT is_it.fit THEN 'ALTER TABLE ONLY %1$s REPLICA IDENTITY FULL'
      -- Its writes fail until one of the two gives way.
      WHEN r.whole IS NOT NULL AND c.relreplident = 'f' AND @schema@.others_refuse_full(c.oid)
        THEN 'ALTER TABLE ONLY %1$s REPLICA IDENTITY DEFAULT'
    END,
    CASE WHEN is_it.wanted AND r.whole IS NOT TRUE THEN 'ALTER PUBLICATION @log@ ADD TABLE ONLY %1$s' END
  ), c.oid::regclass)) steps (command)
  WHERE steps.command <> '';
END $$;
