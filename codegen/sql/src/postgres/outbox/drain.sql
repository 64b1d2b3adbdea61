-- Draining: mend what has changed, publish what is queued, and then sweep. A contract that cannot be served holds up no other.

-- Removes a lane's oldest marks, and returns them. They are whichever are visible: a watermark would skip a transaction
-- that commits late. With `more`, the last transaction is taken whole, so that its keys get its reason, unless it has
-- that many more. Splitting it is safe, because it has committed and a row's links come before its other marks.
CREATE OR REPLACE FUNCTION @schema@.take_lane(name text, batch integer, more integer) RETURNS @schema@.mark[]
LANGUAGE plpgsql AS $$
DECLARE
  marks @schema@.mark[];
BEGIN
  WITH first AS (
    SELECT o.xid FROM @schema@.queue o WHERE o.lane = name ORDER BY o.xid LIMIT batch
  ), taken AS (
    DELETE FROM @schema@.queue q WHERE q.ctid = ANY (ARRAY(
      SELECT o.ctid FROM @schema@.queue o WHERE o.lane = name AND o.xid <= (SELECT max(first.xid) FROM first)
      ORDER BY o.xid, o.id LIMIT batch::bigint + more
    )) RETURNING q.*
  )
  SELECT ARRAY(SELECT taken.mark FROM taken ORDER BY taken.xid, taken.id) INTO marks;
  RETURN marks;
END $$;

-- Keeps marks that cannot be followed now out of the other contracts' way.
CREATE OR REPLACE FUNCTION @schema@.set_aside(marks @schema@.mark[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO @schema@.queue (lane, mark) SELECT m.contract || '+', m FROM unnest(marks) m;
END $$;

-- Whether a drain should work on a contract's sweep now. It starts one that is owed.
CREATE OR REPLACE FUNCTION @schema@.sweep_is_due(target @schema@.contracts) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT target.bound OR (SELECT bool_or(b.held) FROM @schema@.backfills b WHERE b.contract = target.contract) IS NOT FALSE
    OR EXISTS (SELECT FROM @schema@.installation i WHERE i.detached)
  THEN
    RETURN false;
  END IF;
  -- One that is under way goes on first, so that frequent changes do not keep the last keys waiting for ever.
  IF NOT @schema@.is_sweeping(target.contract) THEN PERFORM @schema@.start_sweep(target.contract); END IF;
  RETURN @schema@.is_sweeping(target.contract);
END $$;

-- Does a batch of work. Call it, each time in a new transaction, until `handled` is 0. If locks kept it from all that
-- there was to do, it raises lock_not_available. A client that calls it many times a second can set `eventpact.survey`
-- to `off` for most calls, which then do not compare the catalog.
CREATE OR REPLACE FUNCTION @schema@.drain(batch integer DEFAULT 1000, OUT handled bigint, OUT written bigint)
LANGUAGE plpgsql SECURITY DEFINER
@settings@ SET lock_timeout = @key_wait@
AS $$
DECLARE
  surveys  boolean := current_setting('eventpact.survey', true) IS DISTINCT FROM 'off';
  target   @schema@.contracts;
  targets  @schema@.contracts[] := '{}';
  marks    @schema@.mark[];
  own      @schema@.mark[];
  keys     @schema@.mark[];
  reached  @schema@.mark[] := '{}';
  waiting  @schema@.mark[];
  ready    text[] := '{}';
  sweeping text;
  goes_on  boolean;
  failed   text;
  code     text;
  fault    text;
BEGIN
  PERFORM @schema@.need_read_committed('a drain');
  IF current_setting('eventpact.worker', true) = 'on' THEN
    SELECT * INTO handled, written FROM @schema@.work_off(NULL, batch);
    RETURN;
  END IF;
  PERFORM pg_advisory_xact_lock(hashtext('@schema@'), 0);
  handled := 0;
  written := 0;
  FOR target IN SELECT * FROM @schema@.contracts c WHERE c.capture IS NOT NULL ORDER BY c.contract LOOP
    BEGIN
      IF (CASE WHEN surveys THEN @schema@.relink(target.contract) ELSE NOT @schema@.is_stuck(target.contract) END) THEN
        ready := ready || target.contract;
      END IF;
    EXCEPTION WHEN OTHERS THEN
      SELECT target.contract, SQLSTATE, SQLERRM INTO failed, code, fault;
    END;
    targets := targets || target;
  END LOOP;
  IF surveys AND @schema@.place_triggers() THEN
    handled := 1;
    RETURN;
  END IF;

  WITH left_over AS (DELETE FROM @schema@.ticks t WHERE t.xid IS DISTINCT FROM pg_current_xact_id_if_assigned() RETURNING t.*)
  INSERT INTO @schema@.queue (xid, mark) SELECT t.xid, m FROM left_over t, unnest(t.marks) m;
  marks := @schema@.take_lane('', batch, 10000);
  handled := cardinality(marks);

  -- First from marks to keys, which can take long and holds nothing that a commit needs.
  FOREACH target IN ARRAY targets LOOP
    own := ARRAY(SELECT m FROM unnest(marks) m WHERE m.contract = target.contract);
    IF target.contract <> ALL (ready) OR EXISTS (SELECT FROM @schema@.queue q WHERE q.lane = target.contract || '+') THEN
      PERFORM @schema@.set_aside(own);
      own := '{}';
    END IF;
    CONTINUE WHEN target.contract <> ALL (ready);
    BEGIN
      waiting := @schema@.take_lane(target.contract || '+', batch, 0);
      keys := @schema@.affected_keys(target.contract, own || waiting, batch, false);
      -- A large fan-out goes back into the queue, to be written a batch at a time.
      IF cardinality(keys) > batch THEN
        PERFORM @schema@.queue_keys(keys);
        keys := '{}';
      END IF;
      IF sweeping IS NULL AND @schema@.sweep_is_due(target) THEN sweeping := target.contract; END IF;
      reached := reached || keys;
      handled := handled + cardinality(waiting);
    EXCEPTION WHEN OTHERS THEN
      SELECT target.contract, SQLSTATE, SQLERRM INTO failed, code, fault;
      PERFORM @schema@.set_aside(own);
    END;
  END LOOP;

  FOREACH target IN ARRAY targets LOOP
    CONTINUE WHEN target.contract <> ALL (ready);
    keys := ARRAY(SELECT m FROM unnest(reached) m WHERE m.contract = target.contract);
    CONTINUE WHEN keys = '{}' AND target.contract IS DISTINCT FROM sweeping
      AND NOT (target.bound AND EXISTS (SELECT FROM @schema@.queue q WHERE q.lane = target.contract));
    BEGIN
      -- While a migration holds a table, this fails before anything is taken.
      PERFORM @schema@.build_events(target, '{}');
      goes_on := @schema@.leave_to_workers(target);
      waiting := CASE WHEN target.bound AND NOT goes_on THEN @schema@.take_backlog(target.contract, batch) ELSE '{}' END;
      IF target.contract = sweeping AND NOT goes_on AND cardinality(keys || waiting) < batch THEN
        waiting := waiting || (@schema@.sweep(target, batch)).keys;
        goes_on := true;
      END IF;
      written := written + @schema@.write_events(target, keys || waiting, false);
      handled := handled + greatest(cardinality(waiting), goes_on::integer);
    EXCEPTION WHEN OTHERS THEN
      SELECT target.contract, SQLSTATE, SQLERRM INTO failed, code, fault;
      PERFORM @schema@.queue_keys(keys);
    END;
  END LOOP;
@drain_inserts@
  IF handled > 0 OR failed IS NULL THEN RETURN; END IF;
  -- After a migration that came in the middle, the next call does better.
  IF code IN ('55P03', '40P01', '55EP0') OR failed = ANY (ready) AND NOT (@schema@.survey(failed)).current THEN
    RAISE lock_not_available USING MESSAGE = format('eventpact: another transaction holds a table or a key of %s', failed);
  END IF;
  RAISE USING ERRCODE = code, MESSAGE = format('eventpact: %s cannot be drained: %s', failed, fault);
END $$;
