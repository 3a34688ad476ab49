-- Replaces a scope's hold, if it is still that of this run. ARGV: scope, run number, the hold as JSON.
-- Returns 1 if it did.
local state = key('state', ARGV[1])
local hold = call('HGET', state, 'hold')
if not hold or cjson.decode(hold).run ~= tonumber(ARGV[2]) then return 0 end
call('HSET', state, 'hold', ARGV[3])
return 1
