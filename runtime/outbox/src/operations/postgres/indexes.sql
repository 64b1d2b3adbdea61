SELECT i.indexrelid::text, a.attname::text, pg_get_expr(i.indpred, t.oid)
FROM pg_index i JOIN pg_class t ON t.oid = i.indrelid JOIN pg_namespace n ON n.oid = t.relnamespace
CROSS JOIN unnest(i.indkey::int2[]) WITH ORDINALITY k (number, place)
LEFT JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = k.number
WHERE t.relname = $1 AND n.nspname = $2 AND i.indisvalid AND k.place <= i.indnkeyatts
ORDER BY 1, k.place
