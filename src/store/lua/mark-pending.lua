-- Marks minions as pending in one environment. ARGV: 1 if it is part of an edit, its name, then their ids.
local at = tick()
for i = 3, #ARGV do call('ZADD', key('pending', ARGV[2]), at, ARGV[i]) end
if ARGV[1] == '1' then noteEdit() end
