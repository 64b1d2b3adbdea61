RESET ALL;
CREATE SCHEMA IF NOT EXISTS @schema@;
@helpers@
CREATE OR REPLACE FUNCTION @schema@.preview()
RETURNS TABLE ("#key" text, "#source" text, "#value" text, "#violation" text)
@text_settings@ SET jit = off LANGUAGE plpgsql AS $preview$
DECLARE
  "#table" oid;
  "#row" tid;
BEGIN
  FOR "#table", "#row", "#source" IN SELECT @table@, @row@, @source@ FROM @root@ LOOP
    "#violation" := NULL;
    BEGIN
      SELECT @key@, @value@ INTO "#key", "#value" @rows@;
      CONTINUE WHEN NOT FOUND;
    EXCEPTION WHEN @violations@ THEN
      GET STACKED DIAGNOSTICS "#violation" = COLUMN_NAME;
      "#violation" := concat_ws(': ', '`' || nullif("#violation", '') || '`', SQLERRM);
      "#key" := "#source";
      "#value" := NULL;
    END;
    RETURN NEXT;
  END LOOP;
END $preview$;
SELECT * FROM @schema@.preview()
