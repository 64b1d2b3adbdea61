-- Removing what deleted rows have left behind.

-- Takes keys whose last event is a delete with a sequence below `below`, and which a reader has confirmed if its
-- transaction precedes `horizon`. It removes their claim-check bodies, and the keys themselves if they are marked
-- `pii`. Of a contract that is not installed any more, it removes every such key, deleted or not.
-- Call it again with `resume` as `after` until that is null.
CREATE OR REPLACE FUNCTION @schema@.erase(
  name text, below bigint, horizon xid, after text, batch integer, OUT resume text, OUT keys bigint, OUT bodies bigint
) LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
DECLARE
  target @schema@.contracts := (SELECT c FROM @schema@.contracts c WHERE c.contract = name);
  chunk  text[] := ARRAY(
    SELECT s.key FROM @schema@.state s
    WHERE s.contract = name AND s.key >= coalesce(after, '') AND s.key IS DISTINCT FROM after
      AND (s.hash IS NULL OR target.contract IS NULL)
    ORDER BY s.key LIMIT batch
  );
BEGIN
  PERFORM @schema@.need_read_committed('a prune');
  resume := chunk[batch];
  -- A row that is locked belongs to a transaction which is writing that key, and must not wait for this one.
  chunk := ARRAY(
    SELECT s.key FROM @schema@.state s
    WHERE s.contract = name AND s.key = ANY (chunk) AND (s.hash IS NULL OR target.contract IS NULL) AND s.sequence < below
      -- An age wraps round to a large negative number after two billion transactions.
      AND (horizon IS NULL OR s.sequence = 0 OR age(s.xmin) NOT BETWEEN -1000000000 AND age(horizon))
    FOR UPDATE SKIP LOCKED
  );
  DELETE FROM @schema@.claim_bodies b WHERE b.ctid = ANY (ARRAY(
    SELECT o.ctid FROM @schema@.claim_bodies o
    WHERE o.contract = name AND o.key = ANY (chunk) AND o.uri NOT LIKE '%.avsc' FOR UPDATE SKIP LOCKED
  ));
  GET DIAGNOSTICS bodies = ROW_COUNT;
  DELETE FROM @schema@.state s
  WHERE s.contract = name AND s.key = ANY (chunk) AND coalesce(@erases_rows@(target.stamp::jsonb ->> 'pii_key')::boolean, true)
    AND NOT EXISTS (SELECT FROM @schema@.quarantine q WHERE q.contract = name AND q.key = s.key);
  GET DIAGNOSTICS keys = ROW_COUNT;
END $$;
