DO $$
DECLARE
  marked boolean := has_function_privilege('pg_stat_reset_replication_slot(text)', 'EXECUTE');
BEGIN
  IF marked THEN
    PERFORM pg_stat_reset_replication_slot(s.slot_name) FROM pg_stat_replication_slots s
    WHERE s.slot_name = '@account@' AND s.stats_reset IS NULL;
  END IF;
  EXECUTE format('COMMENT ON PUBLICATION @account@ IS %L', (
    SELECT format(
      'Read by eventpact: outbox %s, slot at %s, statistics %s', r.oid, s.confirmed_flush_lsn,
      CASE WHEN marked THEN (SELECT extract(epoch FROM a.stats_reset)::text FROM pg_stat_archiver a) ELSE 'unmarked' END
    )
    FROM pg_publication p JOIN pg_replication_slots s ON s.slot_name = p.pubname
    JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = '@schema@.outbox'::regclass
    WHERE p.pubname = '@account@'
  ));
END $$;
