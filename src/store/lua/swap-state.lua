-- Sets a field of a scope's state, if it still has the value that the caller saw ("" for none).
-- ARGV: scope, field, the value seen, the new value. Returns 1 if it did.
local scope, field, seen, value = unpack(ARGV)
if call('HEXISTS', SCOPES, scope) == 0 or (call('HGET', key('state', scope), field) or '') ~= seen then return 0 end
call('HSET', key('state', scope), field, value)
return 1
