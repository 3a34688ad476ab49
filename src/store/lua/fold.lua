#!lua flags=allow-oom
-- Makes a slice of a routed run's records the current ones, and announces those with a new pillar.
-- ARGV: environment, run id, the size of a slice, when its causes were first seen, the id of a rollout that is to
--       keep what they had or "", the most entries and the most ids that the stream may hold, then the fields of its entry. Returns how many are left.
local env, run, slice, since = ARGV[1], key('run', ARGV[2]), ARGV[3], ARGV[4]
local mostEntries, mostIds = tonumber(ARGV[6]), tonumber(ARGV[7])
local kept = ARGV[5] ~= '' and key('run', ARGV[5])
local function describe(cause) return call('HGET', run .. ':causes', cause) end
local function sinceOf(cause) return call('HGET', run .. ':causes', 'since ' .. cause) or since end

-- So that an abort has nothing to compile. A record that is about to be the last good one must stay too.
local function keep(minion, record, old, isReplaced, newPillar)
  local _, _, oldRecord = (old or ''):find('^(%S+)')
  call('SREM', kept .. ':records', minion)
  if not oldRecord then return call('HDEL', kept .. ':entries', minion) end
  call('HSET', kept .. ':entries', minion, old)
  copyCauses(old, key('causes', env), kept .. ':causes', key('cause-since', env))
  if not isReplaced or call('EXISTS', record) == 0 then return end
  local copy = kept .. ':record:' .. minion
  if newPillar == '' then call('COPY', record, copy, 'REPLACE') else call('RENAME', record, copy) end
  call('SADD', kept .. ':records', minion)
end

local changed = {}
forEachPair(call('HRANDFIELD', run .. ':entries', slice, 'WITHVALUES'), function(minion, entry)
  call('HDEL', run .. ':entries', minion)
  local record, nextSlot, lastGood = recordKeys(minion, env)
  local old = call('HGET', key('index', env), minion)
  local oldRecord, oldPillar = parseEntry(old)
  local newRecord, pillar = parseEntry(entry)
  local hasRecord = call('HDEL', nextSlot, 'run') == 1
  if kept then keep(minion, record, old, hasRecord, pillar) end
  if hasRecord then
    keepLastGood(record, lastGood, old, entry)
    call('RENAME', nextSlot, record)
  elseif newRecord ~= oldRecord then
    return -- It has been removed since it was staged.
  end
  setEntry(env, minion, old, entry, describe, sinceOf)
  if pillar ~= '' and (pillar ~= oldPillar or oldRecord == '') then changed[#changed + 1] = minion end
end)

if call('HSETNX', run, 'announced', 1) == 1 or #changed > 0 then
  announce(changed, mostEntries, mostIds, { unpack(ARGV, 8) })
end
return call('HLEN', run .. ':entries')
