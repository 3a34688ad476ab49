-- Pins a scope, and keeps a run that is under way from publishing. ARGV: scope, the pin as JSON.
local scope, pin = ARGV[1], ARGV[2]
call('HSET', 'pillarline:pins', scope, pin)
if isRunOpen(scope) then call('HSET', key('state', scope), 'settled', runNumber(scope, 'claimed')) end
call('HINCRBY', META, 'root-changes', 1)
