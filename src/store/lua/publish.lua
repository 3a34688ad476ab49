#!lua flags=allow-oom
-- Switches a scope to what a run staged, in one step, and closes the run.
-- ARGV: run id, then JSON: see `publishRun` in runs.ts.
-- Returns {"published", records rewritten, minions changed}, or one of these with nothing changed:
--   {"superseded"}  the run is closed, a later one has settled, another published since it was planned,
--                   or Redis may have lost some of its results
--   {"late"}        minions became pending during the run, and the caller asked to hear of that
local id, plan = ARGV[1], cjson.decode(ARGV[2])
local run = key('run', id)
local scope, number = liveRun(id, plan.identity)
if not scope then return { 'superseded' } end

for _, batch in ipairs(plan.batches) do
  if call('HEXISTS', run, 'batch:' .. batch) == 0 then error('a finished batch is missing') end
end

local pending = key('pending', scope)
local late = call('ZRANGE', pending, '(' .. plan.asOf, '+inf', 'BYSCORE')
if #late > 0 and plan.refuseLate then return { 'late' } end
local isLate = {}
for _, minion in ipairs(late) do isLate[minion] = true end

local updates = {}
forEachField(run .. ':entries', function(minion, entry)
  if isLate[minion] or call('HEXISTS', 'pillarline:inventory', minion) == 0 then return end
  local old = call('HGET', key('index', scope), minion)
  local oldRecord, oldPillar = parseEntry(old)
  local record, pillar = parseEntry(entry)
  local staged = record ~= oldRecord and run .. ':record:' .. minion
  if staged and call('EXISTS', staged) == 0 then error('a staged record is missing') end
  updates[#updates + 1] = { minion, old, entry, staged, pillar ~= '' and pillar ~= oldPillar }
end)

local rewritten, changed = 0, {}
for _, update in ipairs(updates) do
  local minion, old, entry, staged, hasNewPillar = unpack(update)
  if staged then
    call('RENAME', staged, recordKey(minion, scope))
    call('SREM', run .. ':records', minion)
    rewritten = rewritten + 1
  end
  if hasNewPillar then changed[#changed + 1] = minion end
  setEntry(scope, minion, old, entry)
end

-- A late minion's record was compiled from the old commits, and must not pass for one of the new.
-- It stays pending, and until the next run its readers compile on demand.
local state = key('state', scope)
local snapshot, identity = unpack(call('HMGET', state, 'snapshot', 'identity'))
if snapshot ~= plan.snapshot or identity ~= plan.identity then
  for _, minion in ipairs(late) do forget(scope, minion) end
end
if snapshot ~= plan.snapshot then
  call('LPUSH', key('versions', scope), string.format('{"run":%d,"snapshot":%s}', number, plan.snapshot))
  call('LTRIM', key('versions', scope), 0, plan.mostVersions - 1)
end
call('ZREMRANGEBYSCORE', pending, '-inf', plan.asOf)

local since = firstSeen(number, plan.commits)
forEachField(run .. ':causes', function(cause, diagnostic) noteCause(scope, cause, diagnostic, since) end)
dropUnusedCauses(scope)
local listings = key('listings', scope)
if plan.everyone then call('UNLINK', listings) end
for _, listing in ipairs(call('SMEMBERS', run .. ':listings')) do call('SADD', listings, listing) end

call('HSET', state, 'published', number, 'settled', number, 'snapshot', plan.snapshot,
  'identity', plan.identity, 'recompiled', plan.recompiled)
if plan.refreshed then call('HSET', state, 'refreshed_at', now()) end
call('HSET', key('environment', scope), 'format', FORMAT, 'run', number, 'commits', plan.commits,
  'tree_commits', plan.treeCommits, 'published_at', now())
if plan.behind then
  call('HSET', key('environment', scope), 'checked_at', plan.checkedAt)
  markStale(scope, plan.behind)
else
  markFresh(scope, plan.checkedAt)
end
discardRun(id)

-- The stream is capped by the ids that it holds as well as by its length, since one entry can list a fleet.
local STREAM, MOST_ENTRIES, FLEETS, FEWEST_IDS = 'pillarline:publishes', 1000, 4, 5000
call('XADD', STREAM, '*', 'count', #changed, 'format', FORMAT, 'epoch', call('HGET', META, 'epoch'),
  'sequence', call('HINCRBY', META, 'sequence', 1), 'pillarenv', plan.pillarenv, 'saltenv', plan.saltenv,
  'run', number, 'commits', plan.commits, 'changed', #changed > 0 and cjson.encode(changed) or '[]')
local ids = call('HINCRBY', META, 'streamed', #changed)
local mostIds = math.max(FEWEST_IDS, FLEETS * call('HLEN', 'pillarline:inventory') * call('HLEN', SCOPES))
local length = call('XLEN', STREAM)
while length > 1 and (length > MOST_ENTRIES or ids > mostIds) do
  local oldest = call('XRANGE', STREAM, '-', '+', 'COUNT', 1)[1]
  ids = call('HINCRBY', META, 'streamed', 0 - oldest[2][2])
  length = length - 1
  call('XTRIM', STREAM, 'MAXLEN', length)
end

return { 'published', rewritten, #changed }
