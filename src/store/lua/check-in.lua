#!lua flags=allow-oom
-- A fetcher's sign of life. It puts off the time at which readers take each scope to be stale.
-- ARGV: identity, milliseconds until then, the most milliseconds that a check of the sources may be old,
--       the epoch and the sequence number that the caller has seen.
-- Returns {the time, the epoch, the sequence number, the scopes that are stale}, or nil if the
-- config is not in force.
local identity, silence, checkWithin, seenEpoch, seenSequence = unpack(ARGV)
if not inForce(identity) then return nil end

local epoch, sequence = unpack(call('HMGET', META, 'epoch', 'sequence'))
sequence = tonumber(sequence) or 0
local wentBack = epoch == seenEpoch and sequence < tonumber(seenSequence)
-- What was fetched before is no proof that a scope is fresh.
if wentBack then call('UNLINK', 'pillarline:heads') end
call('HSET', META, 'watched-until', now() + silence, 'check-within', checkWithin)

local stale = {}
forEachField(SCOPES, function(scope)
  local environment = key('environment', scope)
  if wentBack then markStale(scope, 'Redis has lost its latest writes, and the sources are being checked again') end
  local checkedAt, reason, staleAt = unpack(call('HMGET', environment, 'checked_at', 'stale', 'stale_at'))
  -- Once that time has passed, it takes a look at the sources to move it.
  local hasLapsed = checkedAt and staleAt and now() > tonumber(staleAt)
  if reason or hasLapsed then stale[#stale + 1] = scope end
  -- A long run delays the next check, but only a living fetcher keeps one open.
  local isRunning = call('EXISTS', key('run', call('HGET', key('state', scope), 'latest') or '')) == 1
  if not hasLapsed and (not staleAt or not checkedAt or isRunning or now() <= checkedAt + checkWithin) then
    call('HSET', environment, 'format', FORMAT, 'stale_at', now() + silence)
  end
end)
return { now(), epoch, sequence, stale }
