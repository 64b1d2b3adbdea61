-- What an application calls in its own transaction. Nobody but the owner may, until granted.

-- Puts the registry id that is bound to this schema into a message's framing.
CREATE OR REPLACE FUNCTION @schema@.with_bound_id(name text, digest text, message bytea) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  registry_id integer;
BEGIN
  IF digest IS NULL OR message IS NULL THEN RETURN message; END IF;
  SELECT b.id INTO registry_id FROM @schema@.bindings b WHERE b.contract = name AND b.schema = digest;
  IF NOT FOUND THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = format('eventpact: no registry id is bound to this program''s revision of %s', name),
      HINT = 'Run eventpact db bind from the checkout that it was built from.';
  END IF;
  RETURN overlay(message PLACING int4send(registry_id) FROM 2);
END $$;

-- Adds an event that the application has encoded. A null payload is a tombstone, and a null op is the one that fits.
CREATE OR REPLACE FUNCTION @schema@.add_event(
  name text, state_key text, event_key bytea, key_schema text, payload bytea, value_schema text, op text, traceparent text
) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
  target   @schema@.contracts := @schema@.installed(name);
  was_live boolean := false;
  number   bigint;
  fault    text;
BEGIN
  IF target.capture IS NOT NULL THEN
    RAISE wrong_object_type USING
      MESSAGE = format('eventpact: the events of %s are made from tables, so an application cannot add one', name);
  END IF;
  fault := @event_fault@;
  IF fault IS NOT NULL THEN
    RAISE invalid_parameter_value USING MESSAGE = format('eventpact: cannot add this event of %s: %s', name, fault);
  END IF;
  IF state_key IS NOT NULL THEN
    -- The key's row stays locked until commit, so its sequence rises in the order of the log.
    INSERT INTO @schema@.state AS s (contract, key, sequence) VALUES (name, state_key, @schema@.next_sequence(0))
    -- A state that was kept while the contract had a source must not outlive the key.
    ON CONFLICT ON CONSTRAINT state_pkey DO UPDATE SET sequence = @schema@.next_sequence(s.sequence), kept = NULL
    RETURNING s.sequence, s.hash IS NOT NULL INTO number, was_live;
    IF was_live <> (payload IS NOT NULL AND op IS DISTINCT FROM 'DELETE') THEN
      UPDATE @schema@.state s SET hash = CASE WHEN NOT was_live THEN ''::bytea END
      WHERE s.contract = name AND s.key = state_key;
    END IF;
  END IF;
  INSERT INTO @schema@.outbox (topic, event_key, payload, contract, sequence, op, traceparent)
  VALUES (
    target.topic, @schema@.with_bound_id(name, key_schema, event_key), @schema@.with_bound_id(name, value_schema, payload),
    name, number, @event_op@, traceparent
  );
END $$;

-- Has the event of one key made from the tables. The key is a JSON array of its fields' texts.
CREATE OR REPLACE FUNCTION @schema@.emit(name text, key text, reason text, traceparent text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET DateStyle = 'ISO, YMD' AS $$
DECLARE
  target       @schema@.contracts := @schema@.installed(name);
  routine      name := 'emit_' || target.prefix;
  outer_reason text := coalesce(current_setting('eventpact.reason', true), '');
  outer_trace  text := coalesce(current_setting('eventpact.traceparent', true), '');
BEGIN@emit_inserts@
  IF target.capture IS NULL THEN
    RAISE wrong_object_type USING MESSAGE = format('eventpact: the contract %s is not filled from tables', name);
  END IF;
  PERFORM set_config('eventpact.reason', coalesce(reason, outer_reason), true),
    set_config('eventpact.traceparent', coalesce(traceparent, outer_trace), true);
  -- The key is a parameter, because the context of an error quotes the statement.
  EXECUTE format('SELECT @schema@.%I(%s)', routine, (
    SELECT string_agg(format('($1 ->> %s)::%s', place, coalesce(p.proargtypes[place]::regtype, 'text')), ', ' ORDER BY place)
    FROM pg_proc p, generate_series(0, json_array_length(key::json) - 1) place
    WHERE p.pronamespace = '@schema@'::regnamespace AND p.proname = routine
  )) USING key::json;
  PERFORM set_config('eventpact.reason', outer_reason, true), set_config('eventpact.traceparent', outer_trace, true);
END $$;

-- Stores the body of a claim check for an event that the application adds.
CREATE OR REPLACE FUNCTION @schema@.add_body(name text, uri text, key text, body bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
BEGIN
  IF uri IS DISTINCT FROM (@schema@.installed(name)).claim_uri || encode(sha256(body), 'hex') THEN
    RAISE wrong_object_type USING MESSAGE = format('eventpact: this is no claim check of the installed %s', name);
  END IF;
  -- Older consumers need an Avro body's schema. Only such a body starts with C3 01, and a little-endian fingerprint follows.
  IF substr(body, 1, 2) = decode('c301', 'hex') AND NOT EXISTS (
    SELECT FROM @schema@.claim_bodies b WHERE b.key = '' AND b.uri = left(uri, -64) || (
      SELECT string_agg(encode(substr(body, place, 1), 'hex'), '' ORDER BY place DESC) FROM generate_series(3, 10) place
    ) || '.avsc'
  ) THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = format('eventpact: the schema of this Avro body of %s is not installed. ', name)
        || 'Run eventpact db install from the checkout that built the program';
  END IF;
  INSERT INTO @schema@.claim_bodies (uri, contract, key, body) VALUES (uri, name, key, body)
  ON CONFLICT ON CONSTRAINT claim_bodies_pkey DO UPDATE SET created_at = excluded.created_at;
END $$;

-- The body that a claim check's URI names, if the caller is among its contract's readers or owns the outbox.
CREATE OR REPLACE FUNCTION @schema@.claim_body(uri text) RETURNS bytea
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN (
  SELECT b.body FROM @schema@.claim_bodies b
  CROSS JOIN (SELECT coalesce(nullif(current_setting('role'), 'none'), session_user)::name) caller (name)
  WHERE b.uri = $1 AND (pg_has_role(caller.name, current_user, 'USAGE') OR EXISTS (
    SELECT FROM @schema@.contracts c WHERE c.contract = b.contract AND (c.readers IS NULL OR EXISTS (
      SELECT FROM pg_roles r WHERE r.rolname = ANY (c.readers) AND pg_has_role(caller.name, r.oid, 'USAGE')
    ))
  ))
  LIMIT 1
);
