-- Append-only streams: which rows have had their event. Whoever changes that here holds the drain's lock.
--
-- A row is in `state` under its key, with the hash `seen` or `parked`. A resend empties the hash, and a deleted row has none.
-- `kept` holds the inserts that are in quarantine; under `parked` the last of them is the present row's.

-- The mark that a row would leave if it were inserted as it is now, or null.
CREATE OR REPLACE FUNCTION @schema@.present_row(target @schema@.contracts, row_key text) RETURNS @schema@.mark
LANGUAGE plpgsql SET lock_timeout = 1 AS $$
DECLARE
  marks @schema@.mark[];
BEGIN
  EXECUTE format('SELECT ARRAY(SELECT i.mark FROM @schema@.%I($1, NULL) i)', target.prefix || '_image') INTO marks USING row_key;
  RETURN marks[1];
EXCEPTION WHEN data_exception THEN
  RETURN NULL; -- the key's type no longer reads it
END $$;

-- Those of these rows that the queue is about to deal with.
CREATE OR REPLACE FUNCTION @schema@.queued_rows(name text, keys text[]) RETURNS SETOF text
LANGUAGE sql STABLE BEGIN ATOMIC
  SELECT @schema@.row_of((q.mark).key) FROM @schema@.queue q
  WHERE q.lane > name || '#' AND q.lane <= name || '*'
    AND split_part((q.mark).key, chr(10), 1) IN (SELECT to_json(k)::text FROM unnest(keys) k);
END;

-- Those of these rows that are not dealt with, in order. A commit adds a row together with its mark, and moves that from
-- the queue to `state` in one step, so within one snapshot no row is missed in between.
CREATE OR REPLACE FUNCTION @schema@.unseen_rows(target @schema@.contracts, keys text[])
RETURNS TABLE (mark @schema@.mark, is_queued boolean) LANGUAGE plpgsql SET lock_timeout = 1 AS $$
BEGIN
  RETURN QUERY EXECUTE format(
    'SELECT i.mark, k.key IN (SELECT * FROM @schema@.queued_rows($1, $2))
    FROM unnest($2) WITH ORDINALITY k (key, place), LATERAL (
      SELECT * FROM @schema@.%I(k.key, NULL)
      WHERE NOT EXISTS (SELECT FROM @schema@.state s WHERE s.contract = $1 AND s.key = k.key AND s.hash <> '''' OFFSET 0) OFFSET 0
    ) i ORDER BY k.place', target.prefix || '_image'
  ) USING target.contract, keys;
EXCEPTION WHEN data_exception THEN
  IF cardinality(keys) > 1 THEN RETURN QUERY SELECT u.* FROM unnest(keys) k, @schema@.unseen_rows(target, ARRAY[k]) u; END IF;
END $$;

-- Forgets those of these rows that are gone, so that a new row can have the key. One with claim checks stays for a prune.
CREATE OR REPLACE FUNCTION @schema@.forget_rows(target @schema@.contracts, keys text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  missing text := format(
    'SELECT ARRAY(SELECT k FROM unnest($1) k WHERE NOT EXISTS (SELECT FROM @schema@.%I(k, NULL) OFFSET 0))', target.prefix || '_image'
  );
BEGIN
  BEGIN
    EXECUTE missing INTO keys USING keys;
    -- A commit that inserts such a row again has ended by the time this has the lock, or comes after it.
    keys := ARRAY(SELECT s.key FROM @schema@.state s WHERE s.contract = target.contract AND s.key = ANY (keys) ORDER BY s.key FOR UPDATE);
    EXECUTE missing INTO keys USING keys;
  EXCEPTION WHEN data_exception THEN
    keys := ARRAY(SELECT k FROM unnest(keys) k WHERE (@schema@.present_row(target, k)).key IS NULL);
  END;
  -- A row whose key was updated is not gone, and its new key has yet to take over.
  keys := ARRAY(
    SELECT unnest(keys) COLLATE "C" EXCEPT SELECT @schema@.image_of((q.mark).key) FROM @schema@.queue q WHERE q.lane = target.contract || '*'
  );
  DELETE FROM @schema@.state s
  WHERE s.contract = target.contract AND s.key = ANY (keys) AND s.kept IS NULL
    AND NOT EXISTS (SELECT FROM @schema@.claim_bodies b WHERE b.contract = s.contract AND b.key = s.key OFFSET 0);
  -- A sweep passes over a key with no hash, and must still find what is kept.
  UPDATE @schema@.state s SET hash = CASE WHEN s.kept IS NOT NULL THEN ''::bytea END, sequence = @schema@.next_sequence(s.sequence)
  WHERE s.contract = target.contract AND s.key = ANY (keys) AND s.hash IS NOT NULL;
END $$;

-- Tries a row's parked inserts again: its own as the row is now, and those of deleted rows as they were. Those that an
-- operator has taken out of the quarantine are dropped.
CREATE OR REPLACE FUNCTION @schema@.retry_inserts(target @schema@.contracts, row_key text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  was     @schema@.state;
  marks   @schema@.mark[];
  now     @schema@.mark;
  own     @schema@.mark;
  written bigint;
BEGIN
  SELECT * INTO was FROM @schema@.state s WHERE s.contract = target.contract AND s.key = row_key FOR UPDATE;
  UPDATE @schema@.state s SET
    kept = NULL, sequence = @schema@.next_sequence(s.sequence), hash = CASE s.hash WHEN 'parked' THEN 'seen' ELSE s.hash END
  WHERE s.contract = target.contract AND s.key = row_key;
  DELETE FROM @schema@.quarantine q WHERE q.contract = target.contract AND q.key = row_key;
  IF NOT FOUND OR jsonb_typeof(was.kept) <> 'array' THEN RETURN 0; END IF;

  marks := ARRAY(SELECT m FROM jsonb_populate_recordset(NULL::@schema@.mark, was.kept) m);
  now := @schema@.present_row(target, row_key);
  -- After a delete that is still in the queue, the key may be another row's.
  IF was.hash = 'parked' AND now.key IS NOT NULL AND NOT EXISTS (SELECT FROM @schema@.queued_rows(target.contract, ARRAY[row_key])) THEN
    own := marks[cardinality(marks)];
    own.key := now.key;
    own.bucket := now.bucket;
    RETURN @schema@.write_inserts(target, trim_array(marks, 1) || own, NULL);
  END IF;
  written := @schema@.write_inserts(target, marks, NULL);
  UPDATE @schema@.state s SET hash = CASE was.hash WHEN 'parked' THEN 'seen' ELSE was.hash END
  WHERE s.contract = target.contract AND s.key = row_key;
  RETURN written;
END $$;

-- A sweep's work on these keys: it publishes the rows that have had no event, in this order, and returns how many.
CREATE OR REPLACE FUNCTION @schema@.catch_up(target @schema@.contracts, keys text[]) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  row_key text;
  marks   @schema@.mark[];
  written bigint := 0;
BEGIN
  IF keys = '{}' THEN RETURN 0; END IF;
  IF NOT target.bound THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = format('eventpact: %s waits for a registry id', target.contract), HINT = 'Run eventpact db bind first.';
  END IF;
  FOR row_key IN
    SELECT k.key FROM unnest(keys) WITH ORDINALITY k (key, place)
    WHERE EXISTS (SELECT FROM @schema@.state s WHERE s.contract = target.contract AND s.key = k.key AND s.kept IS NOT NULL OFFSET 0)
    GROUP BY k.key ORDER BY min(k.place)
  LOOP
    written := written + @schema@.retry_inserts(target, row_key);
  END LOOP;
  keys := ARRAY(SELECT k.key FROM unnest(keys) WITH ORDINALITY k (key, place) GROUP BY k.key ORDER BY min(k.place));
  marks := ARRAY(SELECT u.mark FROM @schema@.unseen_rows(target, keys) u WHERE NOT u.is_queued);
  PERFORM @schema@.lock_lanes(target.contract, ARRAY(SELECT m.bucket::text FROM unnest(marks) m));
  FOR place IN 1 .. cardinality(marks) BY 250 LOOP
    written := written + @schema@.write_inserts(target, marks[place : place + 249], NULL);
  END LOOP;
  PERFORM @schema@.forget_rows(target, keys);
  RETURN written;
END $$;

-- Follows deletes and updated keys, and returns how many events it wrote. The inserts before them must be dealt with.
CREATE OR REPLACE FUNCTION @schema@.follow_rows(target @schema@.contracts, marks @schema@.mark[]) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  one    @schema@.mark;
  former text[] := '{}';
  passed text[] := '{}';
BEGIN
  FOREACH one IN ARRAY marks LOOP
    former := former || @schema@.row_of(one.key);
    CONTINUE WHEN one.edge <> -3;
    former := former || @schema@.image_of(one.key);
    INSERT INTO @schema@.state AS s (contract, key, sequence, hash)
    SELECT o.contract, @schema@.row_of(one.key), @schema@.next_sequence(0), 'seen' FROM @schema@.state o
    WHERE o.contract = target.contract AND o.key = @schema@.image_of(one.key) AND o.hash <> '' AND @schema@.fits_index(@schema@.row_of(one.key))
    ON CONFLICT (contract, key) DO UPDATE SET sequence = excluded.sequence, hash = excluded.hash;
    -- The row has had no event, and a sweep passes over one that the queue names.
    IF NOT FOUND THEN passed := passed || @schema@.row_of(one.key); END IF;
  END LOOP;
  PERFORM @schema@.forget_rows(target, former) WHERE former <> '{}';
  IF EXISTS (SELECT FROM @schema@.backfills b WHERE b.contract = target.contract AND b.held) THEN RETURN 0; END IF;
  RETURN @schema@.catch_up(target, passed);
END $$;

-- For `verify`: the rows that should have had an event. What later became of a row is no part of the stream.
CREATE OR REPLACE FUNCTION @schema@.unpublished(target @schema@.contracts, keys text[]) RETURNS TABLE (key text, drift text)
LANGUAGE plpgsql AS $$
DECLARE
  one   record;
  event @schema@.event;
BEGIN
  FOR one IN SELECT * FROM @schema@.unseen_rows(target, keys) LOOP
    key := @schema@.row_of((one.mark).key);
    drift := CASE WHEN one.is_queued THEN 'pending' ELSE 'missing' END;
    BEGIN
      event := (@schema@.build_events(target, ARRAY[one.mark]))[1];
      CONTINUE WHEN event.payload IS NULL AND event.op IS NULL AND NOT one.is_queued;
    EXCEPTION WHEN @violations@ THEN
      NULL;
    END;
    RETURN NEXT;
  END LOOP;
END $$;
