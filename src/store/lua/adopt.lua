-- Puts a config in force, unless the fetchers of another are running, and registers its scopes.
-- ARGV: identity, the fetchers' channel less the identity, a fresh epoch, 1 if an idle config may be
--       replaced, then the scopes to compile ahead.
-- Returns {"unchanged" | "adopted" | "waiting", the identity that was in force}.
local identity, channel, epoch, mayReplace = ARGV[1], ARGV[2], ARGV[3], ARGV[4] == '1'

local previous = call('HGET', META, 'identity')
if previous == identity then return { 'unchanged', previous } end
if previous and (not mayReplace or call('PUBSUB', 'NUMSUB', channel .. previous)[2] > 0) then
  return { 'waiting', previous }
end

call('HSET', META, 'format', FORMAT, 'identity', identity)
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
