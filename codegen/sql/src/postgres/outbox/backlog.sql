-- A contract's backlog: the keys in its own lane of the queue, which only have to be published. Any number of
-- transactions may do that at once, as commits do.
--
-- A client with several connections works in rounds. It sets `eventpact.ahead` to a number of batches and calls `drain`
-- or `backfill`. That call leaves the backlog alone, lets a sweep add that many batches to it, and sets
-- `eventpact.backlog` if there is one. Each connection then makes the same call with `eventpact.worker` set. Settings
-- carry this, so that it needs no further right.

-- The marks of a row of the queue.
CREATE OR REPLACE FUNCTION @schema@.unpacked(mark @schema@.mark, keys text[]) RETURNS SETOF @schema@.mark
LANGUAGE sql IMMUTABLE BEGIN ATOMIC
  SELECT (mark).contract, (mark).edge, (mark).bucket, unnest(coalesce(keys, ARRAY[(mark).key])) COLLATE "C",
    (mark).reason, (mark).traceparent, (mark).marked_at, (mark).fields;
END;

-- Queues keys whose joins are already followed.
CREATE OR REPLACE FUNCTION @schema@.queue_keys(keys @schema@.mark[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO @schema@.queue (lane, mark) SELECT k.contract, k FROM @schema@.merged(keys) k;
END $$;

-- Queues the keys that the changed values of an edge next to the root lead to, a batch to a row.
CREATE OR REPLACE FUNCTION @schema@.queue_fan_out(name text, step integer, changed @schema@.mark[], batch bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO @schema@.queue (lane, mark, packed)
  SELECT name, ROW(name, 0, 0, NULL, m.reason, m.traceparent, m.marked_at, m.fields)::@schema@.mark, array_agg(m.key)
  FROM @schema@.follow_edge(name, step, changed, NULL) WITH ORDINALITY m
  GROUP BY (m.ordinality - 1) / batch, m.marked_at, m.fields, m.reason, m.traceparent ORDER BY min(m.ordinality);
END $$;

-- Removes the oldest keys that no other transaction has taken, and returns them. A null batch takes all.
CREATE OR REPLACE FUNCTION @schema@.take_backlog(name text, batch integer) RETURNS @schema@.mark[]
LANGUAGE plpgsql AS $$
DECLARE
  -- A loop over a plain query would fetch, and so lock, rows ahead.
  oldest CURSOR FOR
    SELECT q.ctid, q.mark, q.packed, coalesce(cardinality(q.packed), 1) AS size FROM @schema@.queue q
    WHERE q.lane = name ORDER BY q.xid, q.id FOR UPDATE SKIP LOCKED;
  room  integer := batch;
  whole tid[] := '{}';
  part  @schema@.mark[];
  marks @schema@.mark[];
BEGIN
  FOR one IN oldest LOOP
    IF one.size > room THEN
      part := ARRAY(SELECT m FROM @schema@.unpacked(one.mark, one.packed[:room]) m);
      UPDATE @schema@.queue q SET packed = one.packed[room + 1:] WHERE q.ctid = one.ctid;
      EXIT;
    END IF;
    whole := whole || one.ctid;
    room := room - one.size;
    EXIT WHEN room = 0;
  END LOOP;
  WITH taken AS (DELETE FROM @schema@.queue q WHERE q.ctid = ANY (whole) RETURNING q.mark, q.packed)
  SELECT ARRAY(SELECT m FROM taken, @schema@.unpacked(taken.mark, taken.packed) m) || part INTO marks;
  RETURN marks;
END $$;

-- Whether workers can publish a contract's keys. An append-only stream must keep its order.
CREATE OR REPLACE FUNCTION @schema@.suits_workers(target @schema@.contracts) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN target.bound@not_appends@;
END $$;

-- How many batches of a contract the caller's workers will take.
CREATE OR REPLACE FUNCTION @schema@.batches_ahead(target @schema@.contracts) RETURNS integer
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT @schema@.suits_workers(target) THEN RETURN 0; END IF;
  RETURN coalesce(nullif(current_setting('eventpact.ahead', true), '')::integer, 0);
END $$;

-- Whether a contract has a backlog that the caller's workers will take. If so, it tells the caller.
CREATE OR REPLACE FUNCTION @schema@.leave_to_workers(target @schema@.contracts) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF @schema@.batches_ahead(target) = 0 THEN RETURN false; END IF;
  IF NOT EXISTS (SELECT FROM @schema@.queue q WHERE q.lane = target.contract) THEN RETURN false; END IF;
  PERFORM set_config('eventpact.backlog', 'on', true);
  RETURN true;
END $$;

-- A worker's transaction: a batch of one contract's backlog, or of each. Workers share the drain's lock, so an install
-- or a step of a sweep waits for them, and then finds no key half published.
CREATE OR REPLACE FUNCTION @schema@.work_off(name text, batch integer, OUT handled bigint, OUT written bigint)
LANGUAGE plpgsql SET lock_timeout = @key_wait@ AS $$
DECLARE
  target @schema@.contracts;
  keys   @schema@.mark[];
BEGIN
  PERFORM pg_advisory_xact_lock_shared(hashtext('@schema@'), 0);
  handled := 0;
  written := 0;
  FOR target IN
    SELECT * FROM @schema@.contracts c WHERE c.capture IS NOT NULL AND (c.contract = name) IS NOT FALSE ORDER BY c.contract
  LOOP
    CONTINUE WHEN NOT @schema@.suits_workers(target) OR @schema@.is_stuck(target.contract)
      OR NOT EXISTS (SELECT FROM @schema@.queue q WHERE q.lane = target.contract);
    -- While a migration holds a table, this fails before anything is taken.
    PERFORM @schema@.build_events(target, '{}');
    keys := @schema@.take_backlog(target.contract, batch);
    handled := handled + cardinality(keys);
    written := written + @schema@.write_events(target, keys, false);
  END LOOP;
END $$;
