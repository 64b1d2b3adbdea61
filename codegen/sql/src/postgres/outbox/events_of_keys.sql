unnest(keys) k
-- OFFSET 0 keeps the planner from repeating a subquery's work, or joining it any other way than key by key.
LEFT JOIN LATERAL (
  SELECT s.ctid, s.sequence, @schema@.last_hash(s.hash, s.epoch, target.good_epochs, target.detour_epochs) AS hash, s.kept
  FROM @schema@.state s WHERE held.op IS NULL AND s.contract = @contract@ AND s.key = k.key OFFSET 0
) was ON true
