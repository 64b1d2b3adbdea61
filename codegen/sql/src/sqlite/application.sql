-- An insert queues one key, given as a JSON array of its fields' texts.
;DROP VIEW IF EXISTS @prefix@_emit
;CREATE VIEW @prefix@_emit AS SELECT NULL AS contract, NULL AS key, NULL AS reason, NULL AS traceparent WHERE false
;CREATE TRIGGER @prefix@_emit INSTEAD OF INSERT ON @prefix@_emit BEGIN
  SELECT RAISE(ABORT, 'eventpact: the contract is not installed, or is not filled from tables')
  WHERE NOT EXISTS (SELECT 1 FROM @prefix@_contracts c WHERE c.contract = NEW.contract AND c.capture IS NOT NULL);
  SELECT RAISE(ABORT, 'eventpact: the key must be a JSON array') WHERE NOT coalesce(NEW.key LIKE '[%]', false);
  INSERT INTO @prefix@_queue (contract, route, value, reason, traceparent) VALUES (
    NEW.contract, 'emit', NEW.key, coalesce(NEW.reason, (SELECT reason FROM @prefix@_context)),
    coalesce(NEW.traceparent, (SELECT traceparent FROM @prefix@_context))
  );
END

-- Each bound id as the five bytes that start a message. SQLite before 3.41 has no unhex().
;DROP VIEW IF EXISTS @prefix@_frames
;CREATE VIEW @prefix@_frames AS
SELECT contract, schema, x'00' || substr(bytes, (id >> 24 & 255) + 1, 1) || substr(bytes, (id >> 16 & 255) + 1, 1)
  || substr(bytes, (id >> 8 & 255) + 1, 1) || substr(bytes, (id & 255) + 1, 1) AS frame
FROM @prefix@_bindings, (SELECT x'@bytes@' AS bytes)
;DROP VIEW IF EXISTS @prefix@_add_event

-- An insert adds an event that the application has encoded. A null payload is a tombstone, and a null op is the one
-- that fits.
;CREATE VIEW @prefix@_add_event AS
SELECT NULL AS contract, NULL AS state_key, NULL AS event_key, NULL AS key_schema, NULL AS payload, NULL AS value_schema,
  NULL AS op, NULL AS traceparent WHERE false
;CREATE TRIGGER @prefix@_add_event INSTEAD OF INSERT ON @prefix@_add_event BEGIN
  SELECT RAISE(ABORT, 'eventpact: the contract is not installed. Run eventpact db install')
  WHERE NOT EXISTS (SELECT 1 FROM @prefix@_contracts c WHERE c.contract = NEW.contract);
  SELECT RAISE(ABORT, 'eventpact: the events of this contract are made from tables, so an application cannot add one')
  FROM @prefix@_contracts c WHERE c.contract = NEW.contract AND c.capture IS NOT NULL;
  @event_faults@
  SELECT RAISE(ABORT, 'eventpact: no registry id is bound to this revision. Run eventpact db bind from the checkout that built the program')
  FROM (SELECT NEW.key_schema AS digest UNION SELECT NEW.value_schema) WHERE digest IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM @prefix@_bindings b WHERE b.contract = NEW.contract AND b.schema = digest);

  -- A sequence is the microseconds since 1970, or one above the last. 'now' is one time throughout a statement.
  INSERT INTO @prefix@_outbox (topic, event_key, payload, contract, sequence, op, traceparent)
  SELECT c.topic,
    CAST(coalesce((
      SELECT frame || substr(NEW.event_key, 6) FROM @prefix@_frames f WHERE f.contract = c.contract AND f.schema = NEW.key_schema
    ), NEW.event_key) AS BLOB),
    CAST(coalesce((
      SELECT frame || substr(NEW.payload, 6) FROM @prefix@_frames f WHERE f.contract = c.contract AND f.schema = NEW.value_schema
    ), NEW.payload) AS BLOB),
    c.contract, iif(NEW.state_key IS NULL, NULL, max(coalesce(s.sequence, 0) + 1, @now@)),
    @event_op@, NEW.traceparent
  FROM @prefix@_contracts c
  LEFT JOIN @prefix@_state s ON s.contract = c.contract AND s.key_hash = CAST(NEW.state_key AS BLOB)
  WHERE c.contract = NEW.contract;

  INSERT INTO @prefix@_state (contract, key_hash, key, sequence, hash)
  SELECT NEW.contract, CAST(NEW.state_key AS BLOB), NEW.state_key, @now@,
    iif(NEW.payload IS NULL OR NEW.op IS 'DELETE', NULL, x'00')
  WHERE NEW.state_key IS NOT NULL
  ON CONFLICT (contract, key_hash) DO UPDATE
  SET sequence = max(sequence + 1, excluded.sequence), hash = excluded.hash, source = NULL, kept = NULL;
END

-- An insert stores the body of a claim check for such an event.
;DROP VIEW IF EXISTS @prefix@_add_body
;CREATE VIEW @prefix@_add_body AS SELECT NULL AS contract, NULL AS uri, NULL AS state_key, NULL AS body WHERE false
;CREATE TRIGGER @prefix@_add_body INSTEAD OF INSERT ON @prefix@_add_body BEGIN
  -- Older consumers need an Avro body's schema. Only such a body starts with C3 01, and a little-endian fingerprint follows.
  SELECT RAISE(ABORT, 'eventpact: the schema of this Avro body is not installed. Run eventpact db install from the checkout that built the program')
  FROM (SELECT lower(hex(substr(NEW.body, 1, 10))) AS frame) WHERE frame LIKE 'c301%' AND NOT EXISTS (
    SELECT 1 FROM @prefix@_claim_bodies b WHERE b.uri = substr(NEW.uri, 1, length(NEW.uri) - 64)
      || substr(frame, 19, 2) || substr(frame, 17, 2) || substr(frame, 15, 2) || substr(frame, 13, 2)
      || substr(frame, 11, 2) || substr(frame, 9, 2) || substr(frame, 7, 2) || substr(frame, 5, 2) || '.avsc'
  );
  REPLACE INTO @prefix@_claim_bodies (uri, contract, key_hash, body)
  VALUES (NEW.uri, NEW.contract, CAST(NEW.state_key AS BLOB), NEW.body);
END
