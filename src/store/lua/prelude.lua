-- Shared by every script. keys.ts describes the keys.
--
-- Scripts decide nothing. The caller has read what it needs and gives guards, which say that it is still so.
-- Each script does a bounded amount of work, and does not roll back. Those that must work when Redis is full,
-- to say so or to make room, start with the flag allow-oom.

local call = redis.call
local META, ENVIRONMENTS, INVENTORY = 'pillarline:meta', 'pillarline:scopes', 'pillarline:inventory'
local JOINED = 'pillarline:joined'
-- A rollout's sorted sets, in which each minion has its stage for a score.
local ROLLOUT_SETS = { 'stages', 'unfetched', 'silent', 'passed', 'regressed', 'failing', 'failed' }

-- A newer release may take Redis over while this process is still running.
local storedFormat = tonumber(call('HGET', META, 'format')) or FORMAT
if storedFormat > FORMAT then
  return redis.error_reply('ERR Redis holds data in format ' .. storedFormat .. ': upgrade pillarline')
end

-- The last argument lists the guards: each is a command that reads, and the reply that it must give.
for _, guard in ipairs(cjson.decode(table.remove(ARGV))) do
  local expected = table.remove(guard)
  local found = call(unpack(guard))
  if guard[1] == 'INFO' then found = found:match('master_replid:(%x+)') end
  if tostring(found or '') ~= expected then return nil end
end

local function key(part, name)
  return 'pillarline:' .. part .. ':' .. name
end

local function percent(character)
  return string.format('%%%02X', character:byte())
end

-- The minion's record, its next slot, and its last good record.
local function recordKeys(minion, env)
  local name = minion:gsub('[^A-Za-z0-9%-._~]', percent) .. ':' .. env
  return key('record', name), key('record', name .. ':next'), key('last-good', name)
end

local function now()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function tick()
  return call('HINCRBY', META, 'clock', 1)
end

-- Reads ARGV from `first` on: a count, then that many values.
local function counted(first)
  local last = first + tonumber(ARGV[first])
  local values = {}
  for i = first + 1, last do values[#values + 1] = ARGV[i] end
  return values, last + 1
end

local function forEachPair(flat, visit)
  for i = 1, #flat, 2 do visit(flat[i], flat[i + 1]) end
end

local function hasManifests(ids)
  for _, id in ipairs(ids) do
    if call('HEXISTS', 'pillarline:manifests', id) == 0 then return false end
  end
  return true
end

-- Ends the runs that are open, and keeps new ones off until the edit is over, so that the gate sees it whole.
local function noteEdit()
  call('HINCRBY', META, 'edits', 1)
  call('HSET', META, 'editing-until', now() + 5000)
end

-- Returns the record's digest, the pillar's digest, the flags, error ids and warning ids.
local function parseEntry(entry)
  return (entry or '     '):match('^(%S*) (%S*) (%S*) (%S*) (%S*) ')
end

-- `times` has when each was first seen, unless `from` does.
local function copyCauses(entry, from, to, times)
  local _, _, _, errors, warnings = parseEntry(entry)
  for id in (errors .. ',' .. warnings):gmatch('[^,]+') do
    local diagnostic = call('HGET', from, id)
    if diagnostic then call('HSET', to, id, diagnostic) end
    local since = times and call('HGET', times, id) or call('HGET', from, 'since ' .. id)
    if since then call('HSET', to, 'since ' .. id, since) end
  end
end

-- Says in a record whether it is of a rollout's release. The marking is that rollout's id, run and stage, or nothing.
local function mark(record, minion, id, run, stage)
  local own = id and call('ZSCORE', key('run', id) .. ':stages', minion)
  if own and tonumber(own) <= tonumber(stage) then call('HSET', record, 'rollout', run) else call('HDEL', record, 'rollout') end
end

local function moveCauses(env, part, minion, old, new, describe, since)
  if old == new then return end
  local uses, causes, firstSeen = key('cause-uses', env), key('causes', env), key('cause-since', env)
  for id in new:gmatch('[^,]+') do
    if call('HINCRBY', uses, id, 1) == 1 then
      call('HSET', causes, id, describe(id))
      call('HSET', firstSeen, id, since(id))
    end
  end
  for id in old:gmatch('[^,]+') do
    if call('HINCRBY', uses, id, -1) <= 0 then
      for _, hash in ipairs({ uses, causes, firstSeen }) do call('HDEL', hash, id) end
    end
  end
  if new == '' then call('HDEL', key(part, env), minion) else call('HSET', key(part, env), minion, new) end
end

-- Replaces a minion's entry, or removes it if `new` is nil, along with all that is derived from it.
-- `describe` gives a cause's diagnostic, and `since` when one that is new was first seen.
local function setEntry(env, minion, old, new, describe, since)
  local _, _, oldFlags, oldErrors, oldWarnings = parseEntry(old)
  local _, _, flags, errors, warnings = parseEntry(new)
  if flags ~= oldFlags then
    call(flags:find('volatile') and 'SADD' or 'SREM', key('volatile', env), minion)
    call(flags:find('judged') and 'SADD' or 'SREM', key('awaiting', env), minion)
    call(flags:find('elsewhere') and 'SADD' or 'SREM', key('elsewhere', env), minion)
    call(flags:find('excused') and 'SADD' or 'SREM', key('excused', env), minion)
  end
  moveCauses(env, 'failed', minion, oldErrors, errors, describe, since)
  moveCauses(env, 'warned', minion, oldWarnings, warnings, describe, since)
  if new then call('HSET', key('index', env), minion, new) else call('HDEL', key('index', env), minion) end
end

-- Call it before a record is replaced. While a minion fails, the gate compares with its last good record.
local function keepLastGood(record, lastGood, old, new)
  local _, oldPillar = parseEntry(old)
  local _, pillar = parseEntry(new)
  if old and oldPillar == '' and pillar ~= '' then call('UNLINK', lastGood) end
  if oldPillar ~= '' and pillar == '' and call('EXISTS', record) == 1 then call('RENAME', record, lastGood) end
end

-- Returns whether the minion is new to an on-demand environment. JOINED has a space on each side of a name.
local function join(env, minion)
  if call('HEXISTS', ENVIRONMENTS, env) == 0 or call('SADD', key('members', env), minion) == 0 then return false end
  local joined = call('HGET', JOINED, minion)
  if joined and not joined:find(' ' .. env .. ' ', 1, true) then call('HSET', JOINED, minion, joined .. env .. ' ') end
  return true
end

local function forget(env, minion)
  if call('SREM', key('members', env), minion) == 1 then
    local joined = call('HGET', JOINED, minion) or ''
    local first, last = joined:find(' ' .. env .. ' ', 1, true)
    if first then call('HSET', JOINED, minion, joined:sub(1, first) .. joined:sub(last + 1)) end
  end
  setEntry(env, minion, call('HGET', key('index', env), minion), nil)
  call('UNLINK', recordKeys(minion, env))
  call('HDEL', key('inputs', env), minion)
  call('HDEL', key('confirmed', env), minion)
  call('HDEL', key('former-grains', env), minion)
  local rollout = call('HGET', key('state', env), 'rollout_id')
  if rollout then
    local kept = key('run', rollout) .. ':'
    call('UNLINK', kept .. 'record:' .. minion)
    call('HDEL', kept .. 'entries', minion)
    call('HDEL', kept .. 'verdicts', minion)
    call('SREM', kept .. 'outdated', minion)
    call('SREM', kept .. 'records', minion)
    for _, set in ipairs(ROLLOUT_SETS) do call('ZREM', kept .. set, minion) end
  end
end

-- Tells the engines of minions to refresh, and trims the stream a little.
local function announce(minions, mostEntries, mostIds, fields)
  local STREAM, MOST_TRIMMED = 'pillarline:publishes', 10
  table.sort(minions)
  call('XADD', STREAM, '*', 'count', #minions, 'epoch', call('HGET', META, 'epoch'),
    'sequence', call('HINCRBY', META, 'sequence', 1), 'changed', #minions > 0 and cjson.encode(minions) or '[]',
    unpack(fields))
  local ids = call('HINCRBY', META, 'streamed', #minions)
  for _ = 1, MOST_TRIMMED do
    local length = call('XLEN', STREAM)
    if length == 1 or (length <= mostEntries and ids <= mostIds) then break end
    ids = call('HINCRBY', META, 'streamed', 0 - call('XRANGE', STREAM, '-', '+', 'COUNT', 1)[1][2][2])
    call('XTRIM', STREAM, 'MAXLEN', length - 1)
  end
end

local function writeHash(hash, fields)
  call('UNLINK', hash)
  call('HSET', hash, unpack(fields))
end
