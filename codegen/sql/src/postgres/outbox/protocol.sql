-- From marks to keys. Every transaction takes its locks in one order: contract by contract, the edges from the deepest up
-- and then the keys. Each read that a lock protects is a new statement, with a new snapshot. None waits for a table.
--
-- Starting a statement costs more than a small commit's rows do, so loops stand in for statements where they can.

-- Locks the buckets of these marks, up to the first edge with a changed value, and returns that edge. Following it may
-- add marks to the later ones.
--
-- A transaction that adds a reference needs the shared lock to commit. It waits for our exclusive lock, so the search
-- for the rows that refer to a changed value misses no committed row.
CREATE OR REPLACE FUNCTION @schema@.lock_edges(target text, marks @schema@.mark[]) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
  step integer;
  lock record;
BEGIN
  FOR lock IN
    SELECT m.edge, m.bucket, bool_or(m.key IS NOT NULL) AS exclusive FROM unnest(marks) m GROUP BY 1, 2 ORDER BY 1, 2
  LOOP
    EXIT WHEN lock.edge > step;
    IF lock.exclusive THEN
      step := lock.edge;
      PERFORM pg_advisory_xact_lock(hashtext('@schema@.' || target), lock.edge * 16 + lock.bucket);
    ELSE
      PERFORM pg_advisory_xact_lock_shared(hashtext('@schema@.' || target), lock.edge * 16 + lock.bucket);
    END IF;
  END LOOP;
  RETURN step;
END $$;

-- The same, but it lets go at once. That is enough for changes that have committed: whoever takes a lock later sees them.
CREATE OR REPLACE FUNCTION @schema@.await_edges(target text, marks @schema@.mark[], OUT step integer)
LANGUAGE plpgsql AS $$
BEGIN
  step := @schema@.lock_edges(target, marks);
  RAISE SQLSTATE 'EP000';
EXCEPTION WHEN SQLSTATE 'EP000' THEN
  NULL;
END $$;

-- Takes marks, and returns one contract's keys that they lead to. Where an edge leaves more than `most` marks, a commit
-- queues its changed values, and a drain queues what they lead to.
CREATE OR REPLACE FUNCTION @schema@.affected_keys(target text, marks @schema@.mark[], most bigint, at_commit boolean)
RETURNS @schema@.mark[] LANGUAGE plpgsql AS $$
DECLARE
  keys    @schema@.mark[] := '{}';
  pending @schema@.mark[];
  changed @schema@.mark[];
  one     @schema@.mark;
  step    integer;
BEGIN
  LOOP
    FOREACH one IN ARRAY marks LOOP
      CONTINUE WHEN one.contract <> target COLLATE "C";
      IF one.edge = 0 THEN keys := keys || one; ELSIF one.edge > 0 THEN pending := pending || one; END IF;
    END LOOP;
    EXIT WHEN pending IS NULL;
    step := CASE WHEN at_commit THEN @schema@.lock_edges(target, pending) ELSE @schema@.await_edges(target, pending) END;
    EXIT WHEN step IS NULL;

    changed := ARRAY(SELECT m FROM @schema@.merged(ARRAY(SELECT p FROM unnest(pending) p WHERE p.edge = step AND p.key IS NOT NULL)) m);
    BEGIN
      marks := ARRAY(SELECT m FROM @schema@.follow_edge(target, step, changed, most + 1) m);
      IF cardinality(marks) > most THEN
        IF at_commit THEN
          INSERT INTO @schema@.queue (mark) SELECT m FROM unnest(changed) m;
        ELSIF (marks[1]).edge = 0 THEN
          PERFORM @schema@.queue_fan_out(target, step, changed, most);
        ELSE
          INSERT INTO @schema@.queue (mark) SELECT m FROM @schema@.follow_edge(target, step, changed, NULL) m;
        END IF;
        marks := '{}';
      END IF;
    EXCEPTION WHEN data_exception THEN
      -- The column's type no longer reads a changed value, such as an enum label that was renamed.
      PERFORM @schema@.owe_sweep(target, 'a change to its tables', settled => NOT at_commit);
      marks := '{}';
    END;
    SELECT array_agg(m) INTO pending FROM unnest(pending) m WHERE m.edge > step;
  END LOOP;
  RETURN keys;
END $$;
