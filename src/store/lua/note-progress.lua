#!lua flags=allow-oom
-- Sets a field of an open run's progress, and never brings a closed run back. ARGV: run id, field, value.
local run = key('run', ARGV[1])
if call('EXISTS', run) == 1 then call('HSET', run, ARGV[2], ARGV[3]) end
