-- Removes minions from the inventory, with their records. ARGV: their ids. Returns those that were there.
local removed = {}
for _, minion in ipairs(ARGV) do
  if call('HDEL', 'pillarline:inventory', minion) == 1 then removed[#removed + 1] = minion end
  call('HDEL', 'pillarline:extras', minion)
  call('HDEL', 'pillarline:seeded', minion)
  if call('SREM', 'pillarline:learned', minion) == 1 then call('HSET', META, 'learned-at', tick()) end
end
forEachField(SCOPES, function(scope)
  -- An open run may have staged them. Being pending keeps it from bringing them back.
  local at = isRunOpen(scope) and tick()
  for _, minion in ipairs(removed) do
    forget(scope, minion)
    call('SREM', key('members', scope), minion)
    if at then call('ZADD', key('pending', scope), at, minion) else call('ZREM', key('pending', scope), minion) end
  end
  dropUnusedCauses(scope)
end)
return removed
