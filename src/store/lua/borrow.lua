-- Keeps a snapshot's files from being collected for a while, if they are all there.
-- ARGV: the snapshot, milliseconds, then its manifest ids. Returns 1 if they were.
for i = 3, #ARGV do
  if call('HEXISTS', 'pillarline:manifests', ARGV[i]) == 0 then return 0 end
end
call('ZADD', 'pillarline:borrowed', now() + ARGV[2], ARGV[1])
call('HINCRBY', META, 'root-changes', 1)
return 1
