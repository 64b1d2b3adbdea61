
  FOREACH target IN ARRAY targets LOOP
    CONTINUE WHEN target.contract <> ALL (ready) OR target.contract <> ALL (@appends@);
    BEGIN
      SELECT handled + d.taken, drain.written + d.written INTO handled, written FROM @schema@.drain_inserts(target, batch) d;
    EXCEPTION WHEN OTHERS THEN
      SELECT target.contract, SQLSTATE, SQLERRM INTO failed, code, fault;
    END;
  END LOOP;
