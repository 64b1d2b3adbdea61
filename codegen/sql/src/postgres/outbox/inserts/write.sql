-- Append-only streams: from images to events, or to the quarantine.

-- One column of an image, with the sample's type and collation.
CREATE OR REPLACE FUNCTION @schema@.restored(sample anyelement, image jsonb, label text) RETURNS anyelement
LANGUAGE plpgsql STABLE AS $$
DECLARE
  value ALIAS FOR $0;
BEGIN
  IF NOT image ? label THEN
    RAISE SQLSTATE '22EP1' USING MESSAGE = 'the row was changed or deleted before the mapping came to read more of it';
  END IF;
  value := image ->> label;
  RETURN value;
END $$;

-- Writes the events of these inserts in their order, notes that their rows are dealt with, and returns how many it wrote.
CREATE OR REPLACE FUNCTION @schema@.write_inserts(target @schema@.contracts, marks @schema@.mark[], own bigint)
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  events  @schema@.event[];
  one     @schema@.mark := marks[1];
  now     @schema@.mark;
  written bigint := 0;
  culprit text;
  code    text;
  fault   text;
BEGIN
  BEGIN
    events := @schema@.build_events(target, marks);
  EXCEPTION WHEN @violations@ THEN
    GET STACKED DIAGNOSTICS culprit = COLUMN_NAME, code = RETURNED_SQLSTATE, fault = MESSAGE_TEXT;
  END;
  -- In these events `op` names a join that finds no row.
  IF fault IS NULL AND NOT EXISTS (SELECT FROM unnest(events) e WHERE e.op IS NOT NULL OR NOT @schema@.fits_index(e.key)) THEN
    RETURN @schema@.store_inserts(target, marks, events);
  ELSIF cardinality(marks) > 1 THEN
    FOREACH one IN ARRAY marks LOOP
      written := written + @schema@.write_inserts(target, ARRAY[one], own);
    END LOOP;
    RETURN written;
  END IF;

  -- A migration can cause the same errors as a row.
  PERFORM @schema@.require_link(target.contract), @schema@.build_events(target, '{}');
  IF code = '22EP1' THEN
    -- An earlier mapping made the image. The table has the rest, if its row still agrees with what was kept.
    now := @schema@.present_row(target, @schema@.row_of(one.key));
    IF now.key <> one.key AND @schema@.image_of(now.key)::jsonb || @schema@.image_of(one.key)::jsonb @> @schema@.image_of(now.key)::jsonb THEN
      one.key := now.key;
      RETURN @schema@.write_inserts(target, ARRAY[one], own);
    END IF;
    PERFORM @schema@.park_insert(target, one, NULL, fault, false);
  ELSIF fault IS NOT NULL THEN
    now := one;
    now.key := @schema@.image_of(one.key);
    culprit := coalesce(nullif(culprit, ''), @schema@.field_at_fault(target, now));
    PERFORM @schema@.park_insert(target, one, culprit, @schema@.reason(code, fault), coalesce(one.fields = own, false));
  ELSIF (events[1]).op IS NOT NULL THEN
    PERFORM @schema@.park_insert(target, one, NULL, format('the join `%s` finds no row', (events[1]).op), false);
  ELSIF (events[1]).payload IS NOT NULL THEN
    fault := format('the primary key takes %s bytes, and the limit is 2048', octet_length((events[1]).key));
    PERFORM @schema@.park_insert(target, one, NULL, fault, coalesce(one.fields = own, false));
  END IF;
  RETURN 0;
END $$;

-- An event with no payload is that of a row which a condition leaves out.
CREATE OR REPLACE FUNCTION @schema@.store_inserts(target @schema@.contracts, marks @schema@.mark[], events @schema@.event[])
RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
  buckets text[] := ARRAY(SELECT m.bucket::text FROM unnest(marks) m);
  highest bigint := @schema@.lock_lanes(target.contract, buckets);
  base    bigint := @schema@.next_sequence(highest) - 1;
  last    bigint := base + cardinality(events);
  written bigint;
BEGIN
  IF NOT EXISTS (SELECT FROM @schema@.contracts c WHERE c.contract = target.contract AND c.version = target.version) THEN
    PERFORM @schema@.outdated(target.contract);
  END IF;
  IF target.claim_uri IS NOT NULL THEN
    INSERT INTO @schema@.claim_bodies (uri, contract, key, body)
    SELECT DISTINCT ON (1, 3) target.claim_uri || encode(sha256(body), 'hex'), target.contract, e.key, body
    FROM unnest(events) e, unnest(e.claims) body WHERE body IS NOT NULL
    ON CONFLICT ON CONSTRAINT claim_bodies_pkey DO UPDATE SET created_at = excluded.created_at;
  END IF;
  UPDATE @schema@.state s SET sequence = last WHERE s.contract = target.contract || '#' AND s.key = ANY (buckets);
  INSERT INTO @schema@.state AS s (contract, key, sequence, hash)
  SELECT DISTINCT target.contract, e.key, last, 'seen'::bytea FROM unnest(events) e ORDER BY 2
  ON CONFLICT (contract, key) DO UPDATE SET sequence = excluded.sequence, hash = excluded.hash;

  -- A generated key has no sequence.
  INSERT INTO @schema@.outbox (topic, event_key, payload, contract, sequence, op, traceparent)
  SELECT target.topic, e.event_key, e.payload, target.contract, CASE WHEN e.last_sequence IS NOT NULL THEN base + e.ordinality END,
    'INSERT', @schema@.well_formed(e.traceparent)
  FROM unnest(events) WITH ORDINALITY e WHERE e.payload IS NOT NULL ORDER BY e.ordinality;
  GET DIAGNOSTICS written = ROW_COUNT;
  RETURN written;
END $$;

-- Fails the commit, or parks the insert with its image, after those of earlier rows that had the same key.
CREATE OR REPLACE FUNCTION @schema@.park_insert(
  target @schema@.contracts, insert_mark @schema@.mark, culprit text, fault text, may_reject boolean
) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  row_key text := @schema@.row_of(insert_mark.key);
  listed  boolean := EXISTS (SELECT FROM @schema@.quarantine q WHERE q.contract = target.contract AND q.key = row_key);
BEGIN
  PERFORM @schema@.violated(target, @schema@.new_mark(target.contract, 0, 0, row_key, -1), culprit, fault, may_reject);
  -- A sequence of 0 keeps a resend from forgetting that it is parked.
  INSERT INTO @schema@.state AS s (contract, key, sequence, hash, kept)
  SELECT target.contract, row_key, 0, 'parked', jsonb_build_array(insert_mark) WHERE @schema@.fits_index(row_key)
  ON CONFLICT (contract, key) DO UPDATE SET
    sequence = 0, hash = excluded.hash, kept = coalesce(CASE WHEN listed THEN s.kept END, '[]') || excluded.kept;
END $$;
