#!lua flags=allow-oom
-- Empties a slice of the next slots of a run that will not be routed. A rollout gets back what it had kept.
-- ARGV: environment, run id, the size of a slice, the id of the rollout that it is a step of or "".
-- Returns how many are left.
local env, entries, kept = ARGV[1], key('run', ARGV[2]) .. ':entries', key('run', ARGV[4])
for _, minion in ipairs(call('HRANDFIELD', entries, ARGV[3])) do
  local _, nextSlot = recordKeys(minion, env)
  if call('SISMEMBER', kept .. ':records', minion) == 1 and call('EXISTS', nextSlot) == 1 then
    call('RENAME', nextSlot, kept .. ':record:' .. minion)
  end
  call('UNLINK', nextSlot)
  call('HDEL', entries, minion)
end
return call('HLEN', entries)
