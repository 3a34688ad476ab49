-- Replaces where minions ask. ARGV: 1 if they need not be in the inventory, then for each: its id, the value seen
--       or "", the new one, 1 if the backup must have it, counted environments in which it becomes pending, and
--       counted ones that it joins. Returns those whose value was not the one seen.
local overtaken, at, ticked = {}, 2, tick()
while at <= #ARGV do
  local minion, seen, asks, isNews = unpack(ARGV, at, at + 3)
  local pendingIn, joins
  pendingIn, at = counted(at + 4)
  joins, at = counted(at)
  if (call('HGET', 'pillarline:asks', minion) or '') ~= seen then
    overtaken[#overtaken + 1] = minion
  elseif ARGV[1] == '1' or call('HEXISTS', INVENTORY, minion) == 1 then
    call('HSET', 'pillarline:asks', minion, asks)
    if isNews == '1' then call('HSET', META, 'fleet-at', ticked) end
    for _, env in ipairs(pendingIn) do call('ZADD', key('pending', env), ticked, minion) end
    for _, env in ipairs(joins) do
      if join(env, minion) then call('ZADD', key('pending', env), ticked, minion) end
    end
  end
end
return overtaken
