-- A slot has no identity. But a new one has no time of reset in its statistics, which last until a crash or a failover.
WHEN counted.stats_reset IS NULL AND note[3] = (SELECT extract(epoch FROM a.stats_reset)::text FROM pg_stat_archiver a)
  THEN 'was made again, and lacks the events from before that'
-- It has moved, though nothing was read through it.
WHEN counted.stats_reset IS NULL AND counted.total_txns = 0 AND to_jsonb(s) ->> 'synced' IS DISTINCT FROM 'true'
  AND coalesce(s.confirmed_flush_lsn::text <> note[2], age(s.catalog_xmin) < age(r.xmin))
  THEN 'shows no sign of having been read, and may be newer than the events'
