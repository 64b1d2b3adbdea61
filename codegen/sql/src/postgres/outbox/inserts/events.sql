SELECT ROW(
  k.row_key, @sequence@, @unmatched@, NULL,
  CASE WHEN now.body IS NOT NULL THEN @key@ END,
  CASE WHEN now.body IS NOT NULL THEN @payload@ END,
  NULL, now.claims, k.traceparent, NULL
)::@schema@.event
FROM (
  SELECT m.ordinality AS place, @schema@.row_of(m.key) AS row_key, @schema@.image_of(m.key) COLLATE "default" AS image,
    m.reason, m.traceparent, @id@ AS id
  FROM unnest(keys) WITH ORDINALITY m OFFSET 0
) k,
LATERAL (
  SELECT (
    SELECT ROW(
      @found@
    )::@schema@.found
    FROM (
      SELECT
        @columns@
      FROM @schema@.@prefix@_row(k.image, @reason@ COLLATE "default") r OFFSET 0
    ) r
  ) AS found OFFSET 0
) lookup,
LATERAL (SELECT (lookup.found).*) now (body, event_key, kept, claims),
(SELECT 'INSERT'::text AS op) change,
(SELECT NULL::jsonb AS kept) was
ORDER BY k.place
