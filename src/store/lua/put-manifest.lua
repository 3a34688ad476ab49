-- Stores a manifest, if all its blobs are there. So a manifest that is present is complete, even when a
-- sweep, a failover or an emptying took blobs during the upload.
-- ARGV: its id, its text, then its blob ids. Returns those that are not stored.
local lacking = {}
for i = 3, #ARGV do
  if call('HEXISTS', 'pillarline:blobs', ARGV[i]) == 0 then lacking[#lacking + 1] = ARGV[i] end
end
if #lacking == 0 then
  call('HSET', 'pillarline:manifests', ARGV[1], ARGV[2])
  call('HINCRBY', META, 'root-changes', 1)
end
return lacking
