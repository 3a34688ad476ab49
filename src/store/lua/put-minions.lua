-- Stores grains, and marks each minion that changed as pending wherever it is compiled.
-- ARGV, for each minion: id, grains, extra_minion_data ("" keeps what is stored), seed digest or "".
-- Returns how many changed.
local scopes = call('HGETALL', SCOPES)
local at = tick()
local changed = 0
for i = 1, #ARGV, 4 do
  local minion, grains, extra, seed = ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3]
  if seed ~= '' then call('HSET', 'pillarline:seeded', minion, seed) end
  local newExtra = extra ~= '' and extra ~= (call('HGET', 'pillarline:extras', minion) or '{}')
  if newExtra or call('HGET', 'pillarline:inventory', minion) ~= grains then
    call('HSET', 'pillarline:inventory', minion, grains)
    if newExtra then call('HSET', 'pillarline:extras', minion, extra) end
    for s = 1, #scopes, 2 do
      if scopes[s + 1] == 'ahead' or call('SISMEMBER', key('members', scopes[s]), minion) == 1 then
        call('ZADD', key('pending', scopes[s]), at, minion)
      end
    end
    if seed == '' then call('SADD', 'pillarline:learned', minion) end
    if seed == '' or call('SREM', 'pillarline:learned', minion) == 1 then call('HSET', META, 'learned-at', at) end
    changed = changed + 1
  end
end
return changed
