-- From keys to events, or to the quarantine.

-- Microseconds since 1970, or one above the last. A count would step back when the database is restored or the outbox
-- is installed anew, and consumers would skip every event until it had caught up.
CREATE OR REPLACE FUNCTION @schema@.next_sequence(last bigint) RETURNS bigint
LANGUAGE sql VOLATILE
RETURN greatest(last + 1, (date_part('epoch', clock_timestamp()) * 1e6::float8)::bigint);

CREATE OR REPLACE FUNCTION @schema@.well_formed(traceparent text) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN traceparent ~ '^[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}$' THEN traceparent END;

-- The ids of one statement's events are a random UUID whose last 16 bits count, since drawing one for each is slow.
CREATE OR REPLACE FUNCTION @schema@.nth_id(stem text, n bigint) RETURNS uuid
LANGUAGE sql STABLE
RETURN (left(stem, 32) || to_hex(4096 + n))::uuid;

-- Takes distinct keys in order, writes the events of those whose state has changed, and returns how many.
CREATE OR REPLACE FUNCTION @schema@.publish(target @schema@.contracts, keys @schema@.mark[], may_reject boolean)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  events  @schema@.event[];
  one     @schema@.mark := keys[1];
  written bigint := 0;
  culprit text;
  code    text;
  fault   text;
BEGIN
  -- Locks or creates each state row, and changes none.
  INSERT INTO @schema@.state AS s (contract, key) SELECT target.contract, k.key FROM unnest(keys) k
  ON CONFLICT (contract, key) DO UPDATE SET sequence = s.sequence WHERE false;

  BEGIN
    events := @schema@.build_events(target, keys);
  EXCEPTION WHEN @violations@ THEN
    GET STACKED DIAGNOSTICS culprit = COLUMN_NAME, code = RETURNED_SQLSTATE, fault = MESSAGE_TEXT;
  END;
  IF fault IS NULL THEN
    written := @schema@.store(target, keys, events);
    IF written IS NULL THEN PERFORM @schema@.outdated(target.contract); END IF;
  ELSIF cardinality(keys) > 1 THEN
    FOREACH one IN ARRAY keys LOOP
      written := written + @schema@.publish(target, ARRAY[one], may_reject);
    END LOOP;
  ELSE
    -- A migration can cause the same errors as a row, as when it renames a label that the mapping names.
    PERFORM @schema@.require_link(target.contract), @schema@.build_events(target, '{}');
    culprit := coalesce(nullif(culprit, ''), @schema@.field_at_fault(target, one));
    PERFORM @schema@.violated(target, one, culprit, @schema@.reason(code, fault), may_reject);
  END IF;
  RETURN written;
END $$;

-- As `publish`, but where no key has a state row it reads before it locks, so that each row is written once. Whoever has
-- looked at one of these keys since the read has created its row, so the insert fails and the keys are read again.
CREATE OR REPLACE FUNCTION @schema@.publish_new(target @schema@.contracts, keys @schema@.mark[]) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  unknown @schema@.event;
  events  @schema@.event[];
  number  bigint := @schema@.next_sequence(0);
  stem    text := gen_random_uuid();
BEGIN
  PERFORM FROM unnest(keys) k, LATERAL (SELECT FROM @schema@.state s WHERE s.contract = target.contract AND s.key = k.key OFFSET 0) s
  LIMIT 1;
  IF FOUND THEN RETURN @schema@.publish(target, keys, false); END IF;

  unknown.op := 'INSERT';
  BEGIN
    events := @schema@.build_events(target, keys, unknown);
    -- A key with no event needs its row too, to stop another transaction that has read it earlier.
    INSERT INTO @schema@.state (contract, key, sequence, hash, kept, epoch)
    SELECT target.contract, e.key, number, e.hash, e.kept, target.epoch FROM unnest(events) e
    UNION ALL
    SELECT target.contract, k.key, 0, NULL, NULL, NULL FROM unnest(keys) k
    WHERE cardinality(events) < cardinality(keys) AND k.key NOT IN (SELECT e.key FROM unnest(events) e)
    ORDER BY 2;
  EXCEPTION WHEN unique_violation OR @violations@ THEN
    events := NULL;
  END;
  IF events IS NULL THEN RETURN @schema@.publish(target, keys, false); END IF;

  INSERT INTO @schema@.outbox (id, topic, event_key, payload, contract, sequence, op, traceparent)
  SELECT @schema@.nth_id(stem, e.ordinality), target.topic, e.event_key, e.payload, target.contract, number, e.op,
    @schema@.well_formed(e.traceparent)
  FROM unnest(events) WITH ORDINALITY e;
  RETURN cardinality(events);
END $$;

CREATE OR REPLACE FUNCTION @schema@.publish_chunk(
  target @schema@.contracts, keys @schema@.mark[], may_reject boolean, reads_first boolean
) RETURNS bigint LANGUAGE sql
RETURN CASE WHEN reads_first THEN @schema@.publish_new(target, keys) ELSE @schema@.publish(target, keys, may_reject) END;

-- An install has come between reading a contract's row and running its routines.
CREATE OR REPLACE FUNCTION @schema@.outdated(name text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  RAISE serialization_failure USING MESSAGE = format('eventpact: %s was installed anew meanwhile', name);
END $$;

-- Writes the events that were built for locked keys, and returns how many. An install takes no lock that would hold up
-- a commit, so this looks whether one has replaced the routines meanwhile, and then returns null.
CREATE OR REPLACE FUNCTION @schema@.store(target @schema@.contracts, keys @schema@.mark[], events @schema@.event[])
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  event   @schema@.event;
  parked  boolean;
  written bigint;
  number  bigint;
  stem    text;
BEGIN
  SELECT EXISTS (SELECT FROM @schema@.quarantine q WHERE q.contract = target.contract) INTO parked
  FROM @schema@.contracts c WHERE c.contract = target.contract AND c.version = target.version;
  IF NOT FOUND THEN RETURN NULL; END IF;
  IF parked THEN
    DELETE FROM @schema@.quarantine q
    WHERE q.contract = target.contract AND q.key = ANY (ARRAY(SELECT k.key FROM unnest(keys) k));
  END IF;
  IF cardinality(events) = 0 THEN RETURN 0; END IF;

  IF target.miskeyed_epochs <> '{}' THEN events := @schema@.delete_miskeyed(target, events); END IF;
  IF target.claim_uri IS NOT NULL THEN
    INSERT INTO @schema@.claim_bodies (uri, contract, key, body)
    SELECT DISTINCT ON (1, 3) target.claim_uri || encode(sha256(body), 'hex'), target.contract, e.key, body
    FROM unnest(events) e, unnest(e.claims) body WHERE body IS NOT NULL
    ON CONFLICT ON CONSTRAINT claim_bodies_pkey DO UPDATE SET created_at = excluded.created_at;
  END IF;

  -- The usual commit: the statement below would take longer to start than these two take in all.
  event := events[1];
  IF cardinality(events) = 1 AND event.op <> 'DELETE' THEN
    number := @schema@.next_sequence(event.last_sequence);
    UPDATE @schema@.state s SET sequence = number, hash = event.hash, kept = event.kept, epoch = target.epoch
    WHERE s.ctid = event.state_row;
    INSERT INTO @schema@.outbox (topic, event_key, payload, contract, sequence, op, traceparent)
    VALUES (
      target.topic, event.event_key, event.payload, target.contract, number, event.op, @schema@.well_formed(event.traceparent)
    );
    RETURN 1;
  END IF;

  -- A tombstone follows a delete that has an envelope, so that compaction erases the key.
  number := @schema@.next_sequence(0);
  stem := gen_random_uuid();
  WITH counted AS NOT MATERIALIZED (
    SELECT e.*, greatest(e.last_sequence, number - 1) AS base,
      CASE WHEN e.op = 'DELETE' AND e.payload IS NOT NULL THEN 2 ELSE 1 END AS messages
    FROM unnest(events) WITH ORDINALITY e
  ), saved AS (
    UPDATE @schema@.state s SET sequence = e.base + e.messages, hash = e.hash, kept = e.kept, epoch = target.epoch
    FROM counted e WHERE s.ctid = e.state_row
  )
  INSERT INTO @schema@.outbox (id, topic, event_key, payload, contract, sequence, op, traceparent)
  SELECT @schema@.nth_id(stem, e.ordinality * 2 + n), target.topic, e.event_key, CASE n WHEN 1 THEN e.payload END,
    target.contract, e.base + n, e.op, @schema@.well_formed(e.traceparent)
  FROM (SELECT c.*, generate_series(1, c.messages) AS n FROM counted c) e;
  GET DIAGNOSTICS written = ROW_COUNT;
  RETURN written;
END $$;

-- Publishes keys whose state has changed, or queues them until the contract has its registry ids.
CREATE OR REPLACE FUNCTION @schema@.write_events(target @schema@.contracts, keys @schema@.mark[], may_reject boolean)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  one         @schema@.mark;
  chunk       @schema@.mark[];
  long_keys   @schema@.mark[] := '{}';
  written     bigint := 0;
  repeats     boolean := true;
  reads_first boolean;
BEGIN@write_inserts@
  IF cardinality(keys) = 1 AND target.bound AND @schema@.fits_index((keys[1]).key) THEN
    RETURN @schema@.publish(target, keys, may_reject);
  ELSIF cardinality(keys) = 0 THEN
    RETURN 0;
  ELSIF NOT target.bound THEN
    PERFORM @schema@.queue_keys(keys);
    RETURN 0;
  END IF;
  IF NOT may_reject THEN
    -- A drain's keys seldom repeat, and merging takes longer than finding that out.
    repeats := (SELECT count(DISTINCT k.key) FROM unnest(keys) k) < cardinality(keys);
    -- `publish_new` needs the drain's lock to keep installs away, and takes a subtransaction, of which more than 64 slow
    -- other sessions. It stores no claim checks, and relies on state rows that stay, which those of `pii` keys do not.
    reads_first := cardinality(keys) <= 10000 AND target.claim_uri IS NULL AND target.stamp::jsonb -> 'pii_key' = 'false';
  END IF;
  FOR one IN
    SELECT * FROM @schema@.merged(keys) WHERE repeats UNION ALL (SELECT * FROM unnest(keys) k WHERE NOT repeats ORDER BY k.key)
  LOOP
    IF @schema@.fits_index(one.key) THEN chunk := chunk || one; ELSE long_keys := long_keys || one; END IF;
    IF cardinality(chunk) = 250 THEN
      written := written + @schema@.publish_chunk(target, chunk, may_reject, reads_first);
      chunk := NULL;
    END IF;
  END LOOP;
  IF chunk IS NOT NULL THEN written := written + @schema@.publish_chunk(target, chunk, may_reject, reads_first); END IF;
  FOREACH one IN ARRAY long_keys LOOP
    PERFORM @schema@.refuse_key(target, one, may_reject);
  END LOOP;
  RETURN written;
END $$;
