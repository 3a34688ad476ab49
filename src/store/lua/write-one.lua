-- Stores one minion's result outside any run.
-- ARGV: environment, minion, its entry, when its causes were first seen, then counted causes, listings and
--       record fields, and the marking (see mark). Returns 1.
local env, minion, entry, since = unpack(ARGV, 1, 4)
local causes, at = counted(5)
local listings
listings, at = counted(at)
local diagnostics = {}
forEachPair(causes, function(id, diagnostic) diagnostics[id] = diagnostic end)

local record, _, lastGood = recordKeys(minion, env)
local old = call('HGET', key('index', env), minion)
keepLastGood(record, lastGood, old, entry)
local fields
fields, at = counted(at)
writeHash(record, fields)
mark(record, minion, unpack(ARGV, at))
if ARGV[at] then call('SADD', key('run', ARGV[at]) .. ':outdated', minion) end
setEntry(env, minion, old, entry, function(id) return diagnostics[id] end, function() return since end)
for _, listing in ipairs(listings) do call('SADD', key('listings', env), listing) end
call('ZREM', key('pending', env), minion)
call('HSET', 'pillarline:changes', env, tick())
return 1
