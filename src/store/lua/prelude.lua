-- Shared by every script. Every key starts with "pillarline:".
--
--   meta                 hash    format, epoch, identity (the config in force), clock, counters, and the
--                                ids of the store keys: key (in force) and former-keys
--   scopes               hash    scope -> "ahead", or when an on-demand scope expires
--   inventory, extras    hash    minion -> grains, extra_minion_data
--   seeded               hash    minion -> digest of its grains in the inventory file
--   learned              set     minions whose grains came from elsewhere
--   keyrings             hash    machine -> digest of its gpg keys
--   heads                hash    source -> what its last fetch found
--   manifests, blobs     hash    id -> content
--   commits, commit-order  hash, list  id -> author and subject; the ids, oldest first
--   pins                 hash    scope -> the snapshot that it stays on, and who said so
--   problems             hash    what is wrong with a process (see problems.ts)
--   borrowed             zset    snapshots that a request is using, by when they may be collected
--   events:<kind>        list    orders, reveals, and changes of health
--   runs                 hash    open run -> its snapshot
--   run:<id>             hash    progress. It expires unless the run's owner keeps it alive
--   run:<id>:*                   what the run has staged: entries, causes, listings, record:<minion>
--
-- For each scope, besides the public record:<minion>:<scope> and environment:<scope>:
--
--   state                hash    claimed, settled and published run numbers; the published snapshot; the hold;
--                                the latest run's id; the problems that were last announced
--   index                hash    minion -> entry (see index-entry.ts)
--   members              set     the minions of an on-demand scope
--   pending              zset    minions to compile again, by the clock tick at which that became so
--   volatile, listings   set     minions to refresh on a schedule; directory listings that were read
--   failed, warned       hash    minion -> cause ids
--   causes, cause-since, cause-uses    hash    cause id -> diagnostic, first run, number of minions
--   held-failed, held-causes           hash    as failed and causes, for the push that the brake holds
--   past-failures        list    the latest causes, as they were first reported
--   versions             list    the latest snapshots, each with the run that began to publish it
--   history              list    the latest runs
--
-- With a store key, values that could hold a secret arrive sealed (see vault.ts). No script needs to open one.
--
-- Scripts do not roll back, so each checks everything before its first write. Those that must work when
-- Redis is full, to say so or to make room, start with the flag allow-oom.

local call = redis.call
local META, SCOPES = 'pillarline:meta', 'pillarline:scopes'
local PINS, PROBLEMS = 'pillarline:pins', 'pillarline:problems'

local function key(part, name)
  return 'pillarline:' .. part .. ':' .. name
end

local function percent(character)
  return string.format('%%%02X', character:byte())
end

local function recordKey(minion, scope)
  return key('record', minion:gsub('[^A-Za-z0-9%-._~]', percent) .. ':' .. scope)
end

local function now()
  local time = call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function tick()
  return call('HINCRBY', META, 'clock', 1)
end

local function inForce(identity)
  return call('HGET', META, 'identity') == identity
end

local function runNumber(scope, field)
  return tonumber(call('HGET', key('state', scope), field)) or 0
end

-- Whether the caller's config is in force, and the run that it saw published still is.
local function isCurrent(identity, scope, published)
  return inForce(identity) and call('HEXISTS', SCOPES, scope) == 1 and runNumber(scope, 'published') == tonumber(published)
end

local function isRunOpen(scope)
  return runNumber(scope, 'claimed') > runNumber(scope, 'settled')
end

-- Changes at a restart and at a failover, either of which may have lost some writes and kept later ones.
local function lineage()
  return call('INFO', 'replication'):match('master_replid:(%x+)') or ''
end

-- Returns the scope and number of a run that could still publish, or nil.
local function liveRun(id, identity)
  local scope, number, base, claimedIn = unpack(call('HMGET', key('run', id), 'scope', 'number', 'base', 'lineage'))
  if not scope or not isCurrent(identity, scope, base) or claimedIn ~= lineage() then return nil end
  number = tonumber(number)
  if number > runNumber(scope, 'claimed') or number <= runNumber(scope, 'settled') then return nil end
  return scope, number
end

local function hasManifests(ids)
  for _, id in ipairs(ids) do
    if call('HEXISTS', 'pillarline:manifests', id) == 0 then return false end
  end
  return true
end

-- Also keeps a run that is under way from publishing.
local function pin(scope, json)
  call('HSET', PINS, scope, json)
  if isRunOpen(scope) then call('HSET', key('state', scope), 'settled', runNumber(scope, 'claimed')) end
  call('HINCRBY', META, 'root-changes', 1)
end

local function forEachField(hash, visit)
  local flat = call('HGETALL', hash)
  for i = 1, #flat, 2 do visit(flat[i], flat[i + 1]) end
end

-- Returns the record's digest, the pillar's digest, the volatile flag, error ids and warning ids.
local function parseEntry(entry)
  return (entry or '     '):match('^(%S*) (%S*) (%S*) (%S*) (%S*) ')
end

local function moveCauses(scope, part, minion, old, new)
  if old == new then return end
  local uses = key('cause-uses', scope)
  for id in new:gmatch('[^,]+') do call('HINCRBY', uses, id, 1) end
  for id in old:gmatch('[^,]+') do call('HINCRBY', uses, id, -1) end
  if new == '' then call('HDEL', key(part, scope), minion) else call('HSET', key(part, scope), minion, new) end
end

-- Replaces a minion's entry, or removes it if `new` is nil, along with all that is derived from it.
local function setEntry(scope, minion, old, new)
  local _, _, wasVolatile, oldErrors, oldWarnings = parseEntry(old)
  local _, _, volatile, errors, warnings = parseEntry(new)
  if volatile ~= wasVolatile then call(volatile == '' and 'SREM' or 'SADD', key('volatile', scope), minion) end
  moveCauses(scope, 'failed', minion, oldErrors, errors)
  moveCauses(scope, 'warned', minion, oldWarnings, warnings)
  if new then call('HSET', key('index', scope), minion, new) else call('HDEL', key('index', scope), minion) end
end

local function forget(scope, minion)
  setEntry(scope, minion, call('HGET', key('index', scope), minion), nil)
  call('UNLINK', recordKey(minion, scope))
end

local function noteCause(scope, id, diagnostic, since)
  call('HSET', key('causes', scope), id, diagnostic)
  call('HSETNX', key('cause-since', scope), id, since)
  call('HINCRBY', key('cause-uses', scope), id, 0)
end

local function dropUnusedCauses(scope)
  forEachField(key('cause-uses', scope), function(id, uses)
    if tonumber(uses) > 0 then return end
    for _, part in ipairs({ 'causes', 'cause-since', 'cause-uses' }) do call('HDEL', key(part, scope), id) end
  end)
end

local function firstSeen(run, commits)
  return string.format('{"run":%d,"at":%d,"commits":%s}', run, now(), commits)
end

-- Reads ARGV from `first` on: a count, then that many values.
local function counted(first)
  local last = first + tonumber(ARGV[first])
  local values = {}
  for i = first + 1, last do values[#values + 1] = ARGV[i] end
  return values, last + 1
end

local function writeHash(hash, fields)
  call('UNLINK', hash)
  call('HSET', hash, unpack(fields))
end

local function discardRun(id)
  local run = key('run', id)
  for _, minion in ipairs(call('SMEMBERS', run .. ':records')) do call('UNLINK', run .. ':record:' .. minion) end
  call('UNLINK', run, run .. ':entries', run .. ':records', run .. ':causes', run .. ':listings')
  call('HDEL', 'pillarline:runs', id)
end

local function dropHold(scope)
  if call('HDEL', key('state', scope), 'hold') == 0 then return end
  call('UNLINK', key('held-failed', scope), key('held-causes', scope))
end

local function markStale(scope, reason)
  call('HSET', key('environment', scope), 'format', FORMAT, 'stale', reason)
  call('HSETNX', key('environment', scope), 'stale_since', now())
end

-- A scope that matches its sources is still stale while a problem keeps its config or inventory from being read.
local function markFresh(scope, checkedAt)
  dropHold(scope)
  local environment = key('environment', scope)
  call('HSET', environment, 'checked_at', checkedAt)
  local watchedUntil, checkWithin = unpack(call('HMGET', META, 'watched-until', 'check-within'))
  if checkWithin and now() <= checkedAt + checkWithin then call('HSET', environment, 'stale_at', watchedUntil) end
  for _, text in ipairs(call('HVALS', PROBLEMS)) do
    local problem = cjson.decode(text)
    if problem.stale and problem.expires >= now() and inForce(problem.stale.identity) then
      return markStale(scope, 'the setup is at fault: ' .. problem.stale.reason)
    end
  end
  call('HDEL', environment, 'stale', 'stale_since')
end
