-- Deletes manifests and blobs, unless something may have begun to use them since they were found unused.
-- ARGV: root-changes as it was then, counted manifest ids, counted blob ids. Returns 1 if it did.
if (call('HGET', META, 'root-changes') or '0') ~= ARGV[1] then return 0 end
local manifests, rest = counted(2)
for _, id in ipairs(manifests) do call('HDEL', 'pillarline:manifests', id) end
for _, id in ipairs((counted(rest))) do call('HDEL', 'pillarline:blobs', id) end
return 1
