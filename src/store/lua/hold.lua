#!lua flags=allow-oom
-- Closes a run without publishing it, marks its scope stale, and keeps the failures that it would bring.
-- ARGV: run id, identity, the hold as JSON, the reason.
-- Returns how many minions would fail, or nil with nothing changed if the run could not have published.
local id, identity, hold, reason = unpack(ARGV)
local run = key('run', id)
local scope, number = liveRun(id, identity)
if not scope then return nil end

dropHold(scope)
local failing = call('HLEN', key('failed', scope))
forEachField(run .. ':entries', function(minion, entry)
  local _, _, _, errors = parseEntry(entry)
  local before = call('HGET', key('failed', scope), minion) or ''
  if errors == before then return end
  if errors ~= '' then call('HSET', key('held-failed', scope), minion, errors) end
  if errors == '' then failing = failing - 1 elseif before == '' then failing = failing + 1 end
end)
if call('EXISTS', run .. ':causes') == 1 then call('RENAME', run .. ':causes', key('held-causes', scope)) end
call('HSET', key('state', scope), 'hold', hold, 'settled', number)
markStale(scope, reason)
discardRun(id)
return failing
