#!lua flags=allow-oom
-- Stages for a step the entries that a rollout keeps. Their records stay where they are until the switch.
-- ARGV: environment, the step's run id, the rollout's, 1 if the minions are to be heard from, then their ids.
-- Returns those of which it keeps nothing that holds.
local env, run, kept, isWatched = ARGV[1], key('run', ARGV[2]), key('run', ARGV[3]), ARGV[4] == '1'
local lacking = {}
for i = 5, #ARGV do
  local minion = ARGV[i]
  local entry = call('HGET', kept .. ':entries', minion)
  local hasRecord = call('SISMEMBER', kept .. ':records', minion) == 1
  local isOutdated = call('SISMEMBER', kept .. ':outdated', minion) == 1
  if entry and (hasRecord or not isOutdated) then
    call('HSET', run .. ':entries', minion, entry)
    if hasRecord then call('SADD', run .. ':records', minion) end
    copyCauses(entry, kept .. ':causes', run .. ':causes')
    -- Meanwhile its record says which grains it is for.
    if isOutdated then call('ZADD', key('pending', env), tick(), minion) end
  else
    lacking[#lacking + 1] = minion
  end
  if isWatched and call('SISMEMBER', key('elsewhere', env), minion) == 0 then
    local stage = call('ZSCORE', kept .. ':stages', minion)
    for _, set in ipairs(stage and { ':silent', ':unfetched' } or {}) do call('ZADD', kept .. set, stage, minion) end
  end
end
return lacking
