-- Stores grains, and marks each minion that changed as pending wherever it is compiled.
-- ARGV: 1 if it is part of an edit of several, an on-demand environment that they join or "", then for each
--       minion: id, grains, extra_minion_data ("" keeps what is stored), seed digest or "".
-- Returns how many changed.
local isEdit, joins = ARGV[1] == '1', ARGV[2]
local environments, at = call('HGETALL', ENVIRONMENTS), tick()
local changed = 0
for i = 3, #ARGV, 4 do
  local minion, grains, extra, seed = unpack(ARGV, i, i + 3)
  if seed ~= '' then call('HSET', 'pillarline:seeded', minion, seed) end
  local before = call('HGET', INVENTORY, minion)
  if not before then call('HSET', JOINED, minion, ' ') end
  if joins ~= '' and join(joins, minion) then call('ZADD', key('pending', joins), at, minion) end
  local wasLeaving = call('SREM', 'pillarline:leaving', minion) == 1
  if wasLeaving and seed == '' then call('HDEL', 'pillarline:seeded', minion) end
  local newExtra = extra ~= '' and extra ~= (call('HGET', 'pillarline:extras', minion) or '{}')
  if wasLeaving or newExtra or before ~= grains then
    call('HSET', INVENTORY, minion, grains)
    if newExtra then call('HSET', 'pillarline:extras', minion, extra) end
    local joined = call('HGET', JOINED, minion)
    local function isMember(env)
      local mayBe = not joined or joined:find(' ' .. env .. ' ', 1, true)
      return mayBe and call('SISMEMBER', key('members', env), minion) == 1
    end
    forEachPair(environments, function(env, expiry)
      -- An expiry of 0 is that of an environment which the config has dropped, and may name again.
      if expiry == 'ahead' or expiry == '0' or isMember(env) then call('ZADD', key('pending', env), at, minion) end
    end)
    if seed == '' then call('SADD', 'pillarline:learned', minion) end
    if call('SREM', 'pillarline:retired', minion) == 1 then call('HSET', META, 'fleet-at', at) end
    if seed == '' or call('SREM', 'pillarline:learned', minion) == 1 then call('HSET', META, 'learned-at', at) end
    changed = changed + 1
  end
end
if isEdit and changed > 0 then noteEdit() end
return changed
