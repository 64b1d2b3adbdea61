-- What keeps changes from becoming events, each with the step that mends it. `missing` names a trigger that does not fire.
CREATE OR REPLACE FUNCTION @schema@.obstacles() RETURNS TABLE (contract text, problem text, missing text)
LANGUAGE plpgsql STABLE SECURITY DEFINER
@settings@
AS $$
DECLARE
  refused boolean := EXISTS (SELECT FROM @schema@.linked k WHERE k.refused_at IS NOT NULL);
BEGIN
  RETURN QUERY
  WITH triggers AS MATERIALIZED (SELECT * FROM @schema@.trigger_faults()),
    unpublished AS MATERIALIZED (SELECT * FROM @schema@.publication_faults())
  SELECT NULL::text, 'capture is paused; run SELECT @schema@.attach()', NULL::text FROM @schema@.installation i WHERE i.detached
  UNION ALL
  (
    SELECT k.contract::text COLLATE "default", CASE
      WHEN s.fault IS NOT NULL THEN format('changes to %s are not published: %s', k.contract, s.fault)
      WHEN @schema@.is_restored() THEN format('%s was restored from a dump; run `eventpact db drain`', k.contract)
      ELSE format('the tables of %s have changed; run `eventpact db drain`', k.contract)
    END COLLATE "default", NULL
    FROM @schema@.linked k, @schema@.survey(k.contract) s
    -- The step that mends a trigger does this too.
    WHERE s.fault IS NOT NULL OR NOT EXISTS (SELECT FROM triggers t WHERE t.may UNION SELECT FROM unpublished p WHERE p.may) AND (
      k.fault IS NOT NULL OR @schema@.is_restored() OR NOT s.current AND @schema@.may_be_stale(k.facts, s.links)
    )
    ORDER BY k.contract
  )
  UNION ALL
  (
    SELECT NULL, format(
      'the trigger %s on %s %s; run %s', t.trigger_name, t.relid::regclass,
      CASE t.fault WHEN 'missing' THEN 'is gone' WHEN 'disabled' THEN 'is disabled' ELSE 'does not see writes as a replica' END,
      CASE
        WHEN NOT t.may AND t.fault = 'missing' THEN format('GRANT TRIGGER ON %s TO %I', t.relid::regclass, current_user)
        WHEN NOT t.may THEN t.command
        WHEN t.fault = 'disabled' OR refused THEN '`eventpact db install`'
        ELSE '`eventpact db drain`'
      END
    ) COLLATE "default",
    CASE WHEN t.fault <> 'replica' THEN format('%s on %s', t.trigger_name, t.relid::regclass) END COLLATE "default"
    FROM triggers t ORDER BY 2
  )
  UNION ALL
  (
    SELECT NULL, format('%s; run %s', p.fault, CASE
      WHEN NOT p.may THEN p.command WHEN refused THEN '`eventpact db install`' ELSE '`eventpact db drain`'
    END) COLLATE "default", NULL
    FROM unpublished p ORDER BY 2
  )
  UNION ALL
  SELECT NULL, CASE
    WHEN logged.names IS NULL THEN 'no contract needs the slot @log@, so WAL piles up; run SELECT pg_drop_replication_slot(''@log@'')'
    ELSE format('nothing looks for changes to %s in the log; run `eventpact relay`', logged.names)
  END COLLATE "default", NULL
  FROM (SELECT string_agg(c.contract, ', ' ORDER BY c.contract) FROM @schema@.contracts c WHERE c.capture = 'log') logged (names)
  LEFT JOIN pg_replication_slots s ON s.slot_name = '@log@' AND s.database = current_database()
  WHERE s.active IS NOT TRUE AND (logged.names IS NOT NULL OR s.slot_name IS NOT NULL)
    -- The relay has yet to record the sweep for a new slot.
    OR logged.names IS NOT NULL AND NOT EXISTS (SELECT FROM @schema@.positions p WHERE p.slot = s.slot_name)
  UNION ALL
  SELECT NULL, 'a transaction could not publish its changes when it committed; run `eventpact db drain`', NULL
  WHERE EXISTS (SELECT FROM @schema@.ticks t WHERE t.xid IS DISTINCT FROM pg_current_xact_id_if_assigned());
END $$;
