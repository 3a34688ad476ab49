#!lua flags=allow-oom
-- Removes minions from one environment, with their records. ARGV: its name, then their ids. Returns 1.
for i = 2, #ARGV do forget(ARGV[1], ARGV[i]) end
return 1
