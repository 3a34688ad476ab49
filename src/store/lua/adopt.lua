-- Puts a config in force, unless the fetchers of another are running, and registers its scopes.
-- ARGV: identity, the fetchers' channel less the identity, a fresh epoch, 1 if an idle config may be
--       replaced, then the scopes to compile ahead.
-- Returns {"unchanged" | "adopted" | "waiting", the identity that was in force}.
local FIRST_CHECK_IN_MS = 60000
local identity, channel, epoch, mayReplace = ARGV[1], ARGV[2], ARGV[3], ARGV[4] == '1'

local previous = call('HGET', META, 'identity')
if previous == identity then return { 'unchanged', previous } end
-- A fetcher that is frozen, or whose machine has gone, still counts as a listener for a long time.
local isWatched = previous and call('PUBSUB', 'NUMSUB', channel .. previous)[2] > 0
  and now() <= tonumber(call('HGET', META, 'watched-until') or 0)
if previous and (not mayReplace or isWatched) then
  return { 'waiting', previous }
end

call('HSET', META, 'format', FORMAT, 'identity', identity, 'watched-until', now() + FIRST_CHECK_IN_MS)
call('HDEL', META, 'check-within')
call('HSETNX', META, 'epoch', epoch)
call('UNLINK', 'pillarline:heads')
-- What the old config compiled ahead expires at once, unless the new one lists it too.
forEachField(SCOPES, function(scope, expiry)
  if expiry == 'ahead' then call('HSET', SCOPES, scope, 0) end
end)
for i = 5, #ARGV do
  call('HSET', SCOPES, ARGV[i], 'ahead')
  call('HDEL', key('environment', ARGV[i]), 'renew_at')
  call('UNLINK', key('members', ARGV[i]))
end
return { 'adopted', previous or '' }
