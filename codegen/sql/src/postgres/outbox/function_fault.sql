fault := coalesce(fault, (
  SELECT format('the function %I.%I does not exist; create it, or change the mapping and run `eventpact db install`', c.home, c.routine)
  FROM (VALUES @calls@) c (contract, home, routine)
  WHERE c.contract = survey.name AND NOT EXISTS (
    SELECT FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace WHERE p.proname = c.routine AND n.nspname = c.home
  ) LIMIT 1
));
