-- Why the slot may not carry every event that is in the outbox, or null.
SELECT CASE
  WHEN s.slot_name IS NULL THEN 'is gone'
  WHEN s.wal_status = 'lost' THEN 'has lost its WAL'
  WHEN r.oid IS NULL OR NOT p.pubinsert THEN 'carries no events, as its publication lacks the outbox'
  WHEN s.plugin <> 'pgoutput' OR NOT EXISTS (
    SELECT FROM pg_publication_rel h WHERE h.prpubid = p.oid AND h.prrelid = to_regclass('@schema@.heartbeat')
  ) THEN 'was not set up for this outbox'
  WHEN r.oid::text <> note[1] THEN 'lacks the events from while the outbox was out of its publication'
  @doubts@
END
FROM (SELECT '@account@'::name AS name) own
LEFT JOIN pg_replication_slots s ON s.slot_name = own.name AND s.database = current_database()
LEFT JOIN pg_stat_replication_slots counted ON counted.slot_name = s.slot_name
LEFT JOIN pg_publication p ON p.pubname = own.name
LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = to_regclass('@schema@.outbox')
CROSS JOIN regexp_match(obj_description(p.oid, 'pg_publication'), 'outbox (\d+), slot at (\S+), statistics (\S+)') note
