-- Removes minions from the inventory, with their records. ARGV: their ids. Returns those that were there.
local environments, masters, removed = call('HKEYS', ENVIRONMENTS), call('HKEYS', 'pillarline:masters'), {}
call('HSET', META, 'fleet-at', tick())
-- An open run may have staged one of them, so one that comes back is no newcomer to it.
for _, env in ipairs(environments) do call('HDEL', key('state', env), 'open_snapshot') end
for _, minion in ipairs(ARGV) do
  if call('HDEL', INVENTORY, minion) == 1 then removed[#removed + 1] = minion end
  call('HDEL', 'pillarline:extras', minion)
  call('HDEL', 'pillarline:asks', minion)
  call('HDEL', 'pillarline:outcomes', minion)
  if call('HDEL', 'pillarline:seeded', minion) == 0 then call('SREM', 'pillarline:retired', minion) end
  for _, master in ipairs(masters) do
    if call('HGET', key('keys', master), minion) == 'deleted' then call('HDEL', key('keys', master), minion) end
  end
  call('SREM', 'pillarline:leaving', minion)
  if call('SREM', 'pillarline:learned', minion) == 1 then call('HSET', META, 'learned-at', tick()) end
  for _, env in ipairs(environments) do
    forget(env, minion)
    call('ZREM', key('pending', env), minion)
  end
  call('HDEL', JOINED, minion)
end
return removed
