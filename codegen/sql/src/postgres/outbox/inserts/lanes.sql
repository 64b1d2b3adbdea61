-- Append-only streams: from a trigger to the commit or the drain that publishes its rows.
--
-- An inserted row waits in the queue with an image of its mapped columns, in a lane that its event's key chooses. Whoever
-- publishes from a lane holds its row in `state` until commit and takes its oldest rows first, so each key keeps its order.
--
--   lane             edge  key
--   contract#bucket  -2    the row's key as JSON, a line break, and its image; `fields` is the transaction
--   contract*        -3    the updated key of a row as JSON, a line break, and the key that it had
--   contract-        -4    the key of a deleted row as JSON

CREATE OR REPLACE FUNCTION @schema@.row_of(key text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN split_part(key, chr(10), 1)::json #>> '{}';

CREATE OR REPLACE FUNCTION @schema@.image_of(key text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN substr(key, strpos(key, chr(10)) + 1);

-- Queues a trigger's marks. For an insert that its own commit is to publish, it also leaves a mark that names the lane.
CREATE OR REPLACE FUNCTION @schema@.keep_inserts(marks @schema@.mark[], queued boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  one @schema@.mark := marks[1];
BEGIN
  -- With one `xid` for all, the queue's index has each lane in the order of the inserts.
  INSERT INTO @schema@.queue (lane, xid, mark)
  SELECT m.contract || CASE m.edge WHEN -2 THEN '#' || m.bucket WHEN -3 THEN '*' ELSE '-' END, '0', m FROM unnest(marks) m;
  IF queued OR one.edge <> -2 OR NOT (@schema@.reads_committed() AND @schema@.is_origin()) THEN RETURN false; END IF;
  RETURN @schema@.keep_marks(ARRAY[@schema@.new_mark(one.contract, 0, one.bucket, '', -1)]);
END $$;

-- Locks lanes in one order, and returns the highest sequence that any of them has had.
CREATE OR REPLACE FUNCTION @schema@.lock_lanes(name text, buckets text[]) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO @schema@.state AS s (contract, key) SELECT DISTINCT name || '#', b COLLATE "C" FROM unnest(buckets) b ORDER BY 2
  ON CONFLICT (contract, key) DO UPDATE SET sequence = s.sequence WHERE false;
  RETURN (SELECT max(s.sequence) FROM @schema@.state s WHERE s.contract = name || '#' AND s.key = ANY (buckets));
END $$;

-- Whether new rows may be published. They wait while a sweep publishes the older ones: the first, and a resend. Later
-- sweeps seldom find a row, and would hold up a large table's events for long.
CREATE OR REPLACE FUNCTION @schema@.inserts_may_pass(target @schema@.contracts) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  is_live boolean := EXISTS (SELECT FROM @schema@.state s WHERE s.contract = target.contract || '#' AND s.key = 'live');
BEGIN
  IF NOT target.bound OR (
    SELECT NOT bool_or(b.held) AND (bool_or(b.resend) OR NOT is_live) FROM @schema@.backfills b WHERE b.contract = target.contract
  ) THEN
    RETURN false;
  END IF;
  IF NOT is_live THEN PERFORM @schema@.lock_lanes(target.contract, '{live}'); END IF;
  RETURN true;
END $$;

-- Publishes the oldest rows of these lanes. Only those of the transaction `own` can be rejected.
CREATE OR REPLACE FUNCTION @schema@.take_inserts(
  target @schema@.contracts, buckets text[], most integer, own bigint, OUT taken bigint, OUT written bigint
) LANGUAGE plpgsql AS $$
DECLARE
  lanes text[] := ARRAY(SELECT target.contract || '#' || b FROM unnest(buckets) b);
  one   record;
  chunk @schema@.mark[];
  bytes bigint := 0;
BEGIN
  taken := 0;
  written := 0;
  PERFORM @schema@.lock_lanes(target.contract, buckets);
  FOR one IN
    WITH gone AS (
      DELETE FROM @schema@.queue q WHERE q.ctid = ANY (ARRAY(
        SELECT o.ctid FROM @schema@.queue o WHERE o.lane = ANY (lanes) ORDER BY o.lane, o.xid, o.id LIMIT most
      )) RETURNING q.id, q.mark
    )
    SELECT gone.mark FROM gone ORDER BY gone.id
  LOOP
    chunk := chunk || one.mark;
    taken := taken + 1;
    bytes := bytes + octet_length((one.mark).key);
    IF cardinality(chunk) = 250 OR bytes > 8000000 THEN
      written := written + @schema@.write_inserts(target, chunk, own);
      chunk := NULL;
      bytes := 0;
    END IF;
  END LOOP;
  IF chunk IS NOT NULL THEN written := written + @schema@.write_inserts(target, chunk, own); END IF;
END $$;

-- Takes the place of `write_events`. A sweep gives it keys of rows, and a commit the lanes that it has inserted into.
CREATE OR REPLACE FUNCTION @schema@.append_events(target @schema@.contracts, keys @schema@.mark[], at_commit boolean)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  buckets text[];
  most    bigint := least(cardinality(keys), 100000) + target.max_fan_out::bigint;
BEGIN
  IF NOT at_commit THEN
    RETURN @schema@.catch_up(target, ARRAY(SELECT k.key FROM unnest(keys) k WHERE k.fields = 0));
  END IF;
  IF keys = '{}' OR NOT @schema@.inserts_may_pass(target) THEN RETURN 0; END IF;
  buckets := ARRAY(SELECT DISTINCT k.bucket::text FROM unnest(keys) k);
  -- Rows that others have left in these lanes come first. Too many of those, or a bulk load, are a drain's work.
  IF EXISTS (
    SELECT FROM unnest(buckets) b, LATERAL (SELECT FROM @schema@.queue q WHERE q.lane = target.contract || '#' || b OFFSET 0) q
    OFFSET most
  ) THEN
    RETURN 0;
  END IF;
  RETURN (@schema@.take_inserts(target, buckets, NULL, pg_current_xact_id()::text::bigint)).written;
END $$;

-- A drain's batch of one contract.
CREATE OR REPLACE FUNCTION @schema@.drain_inserts(target @schema@.contracts, batch integer, OUT taken bigint, OUT written bigint)
LANGUAGE plpgsql AS $$
DECLARE
  -- These are read first, so that the inserts which preceded them are among the next.
  changes tid[] := ARRAY(
    SELECT q.ctid FROM unnest('{*,-}'::text[]) kind,
      LATERAL (SELECT o.ctid FROM @schema@.queue o WHERE o.lane = target.contract || kind ORDER BY o.xid, o.id LIMIT batch) q
  );
  lanes   text[] := ARRAY(
    SELECT q.lane FROM @schema@.queue q WHERE q.lane > target.contract || '#' AND q.lane < target.contract || chr(36)
    ORDER BY q.lane LIMIT batch
  );
  marks   @schema@.mark[];
BEGIN
  taken := 0;
  written := 0;
  IF changes = '{}' AND lanes = '{}' THEN RETURN; END IF;
  IF NOT @schema@.inserts_may_pass(target) THEN RETURN; END IF;
  -- While a migration holds a table, this fails before anything is taken.
  PERFORM @schema@.build_events(target, '{}');
  SELECT * INTO taken, written
  FROM @schema@.take_inserts(target, ARRAY(SELECT DISTINCT split_part(lane, '#', 2) FROM unnest(lanes) lane), batch, NULL);
  IF greatest(cardinality(lanes), taken) < batch THEN
    WITH gone AS (DELETE FROM @schema@.queue q WHERE q.ctid = ANY (changes) RETURNING q.id, q.mark)
    SELECT ARRAY(SELECT gone.mark FROM gone ORDER BY gone.id) INTO marks;
    written := written + @schema@.follow_rows(target, marks);
  END IF;
  -- A commit may have taken these rows first, and more may follow them.
  taken := cardinality(lanes) + coalesce(cardinality(marks), 0);
END $$;
