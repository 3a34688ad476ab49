-- Gives minions of the inventory entries with no records. ARGV: environment, then each minion's id and entry.
-- Returns 1.
local env = ARGV[1]
local isAhead = call('HGET', ENVIRONMENTS, env) == 'ahead'
for i = 2, #ARGV, 2 do
  local minion = ARGV[i]
  if call('HEXISTS', INVENTORY, minion) == 1 then
    setEntry(env, minion, call('HGET', key('index', env), minion), ARGV[i + 1])
    if not isAhead then join(env, minion) end
  end
end
return 1
