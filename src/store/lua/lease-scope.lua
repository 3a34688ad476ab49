-- Registers a scope that a request names, or keeps it for longer.
-- ARGV: scope, milliseconds to keep it, the most on-demand scopes allowed, the minion to add or "".
-- Returns "ahead", "renewed", "new" or "full".
local scope, lifetime, limit, minion = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4]

local expiry = call('HGET', SCOPES, scope)
if expiry == 'ahead' then return 'ahead' end
if not expiry then
  local leased = 0
  forEachField(SCOPES, function(_, other)
    if other ~= 'ahead' then leased = leased + 1 end
  end)
  if leased >= limit then return 'full' end
end

call('HSET', SCOPES, scope, now() + lifetime)
call('HSET', key('environment', scope), 'format', FORMAT, 'renew_at', now() + math.floor(lifetime / 2))
if minion ~= '' and call('SADD', key('members', scope), minion) == 1 then
  call('ZADD', key('pending', scope), tick(), minion)
end
return expiry and 'renewed' or 'new'
