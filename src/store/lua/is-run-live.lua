#!lua flags=no-writes
-- ARGV: run id, identity. Returns 1 if the run could still publish.
return liveRun(ARGV[1], ARGV[2]) and 1 or 0
