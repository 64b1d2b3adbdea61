-- A slot's `catalog_xmin` passes a transaction only after the reader has confirmed a later place in the log, though up
-- to half a minute after. A slot that is at the log's end has confirmed all that had ended when the statement began.
-- The publication shows that the project has had a slot, which a standby need not have.
SELECT name, name = $1, coalesce(active, false), (@fault@), (log.lsn - confirmed_flush_lsn)::bigint,
  CASE WHEN confirmed_flush_lsn >= log.lsn THEN pg_snapshot_xmin(pg_current_snapshot())::xid ELSE catalog_xmin END::text::bigint,
  EXISTS (SELECT FROM pg_stat_activity a WHERE a.pid = active_pid AND a.application_name = 'eventpact relay')
FROM (SELECT slot_name::text AS name, * FROM pg_replication_slots WHERE database = current_database()) slots
FULL JOIN (SELECT pubname::text AS name FROM pg_publication WHERE pubname = $1 AND NOT pg_is_in_recovery()) wanted USING (name),
  (SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END AS lsn) log
ORDER BY 1
