#!lua flags=allow-oom
-- Says that what is published is still right, or why it is stale. Does nothing if the caller's look at
-- the scope is out of date.
-- ARGV: identity, scope, the claimed and published numbers seen, then "fresh" and the time of the
--       check, or "stale" and the reason, then the time of the look. Returns 1 if it applied.
local identity, scope, claimed, published, verdict, value, lookedAt = unpack(ARGV)

if not isCurrent(identity, scope, published) then return 0 end
call('HSET', key('state', scope), 'reconciled_at', lookedAt)
if verdict == 'stale' then
  -- Whatever has been claimed since: two fetchers that keep losing runs must not hide each other's reason.
  markStale(scope, value)
  return 1
end

if runNumber(scope, 'claimed') ~= tonumber(claimed) then return 0 end
-- A run that is still open is for commits that were since pushed away, so it must not publish.
call('HSET', key('state', scope), 'settled', claimed)
markFresh(scope, value)
return 1
