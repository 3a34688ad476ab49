-- Records what a fetch found, unless a fetch that began later has already done so.
-- ARGV: identity, source, the head as JSON, the number of sweeps when its upload began or "".
-- Returns "set", "outdated", or "swept" if what it uploaded may have been collected since.
local identity, source, head, sweeps = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

local stored = call('HGET', 'pillarline:heads', source)
if not inForce(identity) or (stored and cjson.decode(stored).tick > cjson.decode(head).tick) then
  return 'outdated'
end
if sweeps ~= '' and sweeps ~= (call('HGET', META, 'sweeps') or '0') then return 'swept' end
call('HSET', 'pillarline:heads', source, head)
call('HINCRBY', META, 'root-changes', 1)
return 'set'
