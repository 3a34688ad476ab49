#!lua flags=allow-oom
-- Notes that a render worker is alive, and forgets those that have been silent.
-- ARGV: the key that lists them, its name, the longest silence in milliseconds.
local renderers, name, silence = unpack(ARGV)
call('ZADD', renderers, now(), name)
call('ZREMRANGEBYSCORE', renderers, 0, now() - silence)
call('PEXPIRE', renderers, silence)
