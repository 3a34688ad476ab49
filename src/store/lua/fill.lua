#!lua flags=allow-oom
-- Moves a slice of a run's staged records into their next slots.
-- ARGV: environment, run id and number, the size of a slice, the id of the rollout that it is a step of or "",
--       then the marking (see mark). Returns how many are left.
local env, run, number, slice, kept = ARGV[1], key('run', ARGV[2]), ARGV[3], ARGV[4], key('run', ARGV[5])
for _, minion in ipairs(call('SPOP', run .. ':records', slice)) do
  local staged = run .. ':record:' .. minion
  if call('EXISTS', staged) == 0 then staged = kept .. ':record:' .. minion end
  local _, nextSlot = recordKeys(minion, env)
  if call('HEXISTS', INVENTORY, minion) == 1 and call('EXISTS', staged) == 1 then
    call('RENAME', staged, nextSlot)
    call('HSET', nextSlot, 'run', number)
    mark(nextSlot, minion, unpack(ARGV, 6))
  else
    call('UNLINK', staged)
  end
end
return call('SCARD', run .. ':records')
