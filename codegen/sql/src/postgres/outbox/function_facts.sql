-- A function is known by its code, so one that is made again as it was starts no sweep. What it names counts too.
RETURN QUERY
WITH RECURSIVE called (oid) AS (
  SELECT p.oid FROM (VALUES @calls@) c (contract, home, routine)
  JOIN pg_proc p ON p.proname = c.routine::name JOIN pg_namespace n ON n.oid = p.pronamespace AND n.nspname = c.home::name
  WHERE c.contract = (links[1]).contract
  UNION
  SELECT next.oid FROM called JOIN pg_proc p USING (oid), LATERAL (
    SELECT o.oid FROM pg_proc o
    WHERE o.proname = ANY (regexp_split_to_array(p.prosrc || ' ' || lower(p.prosrc), '[^[:alnum:]_]+')::name[]) AND o.oid >= 16384
    UNION
    SELECT d.refobjid FROM pg_depend d WHERE d.classid = p.tableoid AND d.objid = p.oid AND d.refclassid = p.tableoid
  ) next
)
SELECT DISTINCT concat_ws(' ', 'function', p.proname, hashtextextended(concat_ws(
  ' ', p.proargtypes, p.prorettype, p.proisstrict, p.proconfig, p.prosrc, p.prosqlbody, p.proargdefaults
), 0)) COLLATE "default", NULL::oid
FROM called JOIN pg_proc p USING (oid);
