-- Sets results aside for an open run. Staging a minion again replaces what was there.
-- ARGV: run id, the batch's name, counted cause ids and diagnostics, counted listings, then for each minion:
--       its id, its entry ("" if it is unchanged), and its counted record fields (none if the record is unchanged).
-- Returns 0 if the run is no longer open, or another worker has finished the batch.
local run = key('run', ARGV[1])
-- A worker that was frozen could otherwise replace the result of a later round with one from older grains.
if call('EXISTS', run) == 0 or call('HEXISTS', run, 'batch:' .. ARGV[2]) == 1 then return 0 end

local causes, at = counted(3)
for i = 1, #causes, 2 do call('HSET', run .. ':causes', causes[i], causes[i + 1]) end
local listings
listings, at = counted(at)
for _, listing in ipairs(listings) do call('SADD', run .. ':listings', listing) end

while at <= #ARGV do
  local minion, entry, fields = ARGV[at], ARGV[at + 1], nil
  fields, at = counted(at + 2)
  if entry == '' then call('HDEL', run .. ':entries', minion) else call('HSET', run .. ':entries', minion, entry) end
  if #fields > 0 then
    writeHash(run .. ':record:' .. minion, fields)
    call('SADD', run .. ':records', minion)
  end
end
return 1
