-- ARGV: blob ids. Returns those that are not stored.
local lacking = {}
for _, id in ipairs(ARGV) do
  if call('HEXISTS', 'pillarline:blobs', id) == 0 then lacking[#lacking + 1] = id end
end
return lacking
