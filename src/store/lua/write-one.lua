-- Stores one minion's result outside any run.
-- ARGV: identity, scope, the published run that it was compiled from, minion, its grains and
--       extra_minion_data, its entry, then counted causes, listings and record fields.
-- Returns "written", "moved" if another run has published, or "skipped" if the inventory has moved on.
local identity, scope, published, minion, grains, extra, entry = unpack(ARGV, 1, 7)

if not isCurrent(identity, scope, published) then return 'moved' end
if call('HGET', 'pillarline:inventory', minion) ~= grains
  or (call('HGET', 'pillarline:extras', minion) or '{}') ~= extra
  or (call('HGET', SCOPES, scope) ~= 'ahead' and call('SISMEMBER', key('members', scope), minion) == 0) then
  return 'skipped'
end

local causes, at = counted(8)
local listings
listings, at = counted(at)
writeHash(recordKey(minion, scope), (counted(at)))
setEntry(scope, minion, call('HGET', key('index', scope), minion), entry)
local since = firstSeen(published, call('HGET', key('environment', scope), 'commits'))
for i = 1, #causes, 2 do noteCause(scope, causes[i], causes[i + 1], since) end
dropUnusedCauses(scope)
for _, listing in ipairs(listings) do call('SADD', key('listings', scope), listing) end

-- An open run was planned without knowing what this compile read, so it has to look at the minion again.
if isRunOpen(scope) then
  call('ZADD', key('pending', scope), tick(), minion)
else
  call('ZREM', key('pending', scope), minion)
end
return 'written'
