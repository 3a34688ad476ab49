#!lua flags=allow-oom
-- Opens a run, if nothing was claimed or published since the caller looked at the scope. So a higher
-- run number always stands for a later look at the sources.
-- ARGV: identity, scope, the claimed and published numbers seen, run id, snapshot, lease in milliseconds.
-- Returns the run's number, or 0.
local identity, scope, claimed, published, id, snapshot, lease = unpack(ARGV)

if not isCurrent(identity, scope, published) or runNumber(scope, 'claimed') ~= tonumber(claimed) then return 0 end
local number = call('HINCRBY', key('state', scope), 'claimed', 1)
call('HSET', key('run', id), 'scope', scope, 'number', number, 'base', published, 'started_at', now(),
  'lineage', lineage())
call('HSET', key('state', scope), 'latest', id)
call('PEXPIRE', key('run', id), lease)
call('HSET', 'pillarline:runs', id, snapshot)
call('HINCRBY', META, 'root-changes', 1)
return number
