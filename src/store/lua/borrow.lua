-- Keeps a snapshot's files from being collected for a while, if they are all there.
-- ARGV: the snapshot, milliseconds, counted manifest ids. Returns 1 if they were.
if not hasManifests((counted(3))) then return 0 end
call('ZADD', 'pillarline:borrowed', now() + ARGV[2], ARGV[1])
call('HINCRBY', META, 'root-changes', 1)
return 1
