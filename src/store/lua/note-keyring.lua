-- Marks every published minion as pending if this machine's gpg keys have changed.
-- ARGV: the machine's name, a digest of its keys. Digests differ between machines, so each has its own.
local previous = call('HGET', 'pillarline:keyrings', ARGV[1])
if previous == ARGV[2] then return end
call('HSET', 'pillarline:keyrings', ARGV[1], ARGV[2])
if not previous then return end

local at = tick()
forEachField(SCOPES, function(scope)
  for _, minion in ipairs(call('HKEYS', key('index', scope))) do call('ZADD', key('pending', scope), at, minion) end
end)
