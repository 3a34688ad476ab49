-- Replaces the pins with a copy, if that is of a later change and its files are there.
-- ARGV: the time of that change, counted manifest ids, counted scopes and pins. Returns 1 if it did.
if (tonumber(call('HGET', META, 'pins-changed-at')) or 0) >= tonumber(ARGV[1]) then return 0 end
local manifests, rest = counted(2)
if not hasManifests(manifests) then error('the files of a pin were collected while it was being restored') end

local pins = counted(rest)
call('HSET', META, 'pins-changed-at', ARGV[1])
call('UNLINK', PINS)
for i = 1, #pins, 2 do pin(pins[i], pins[i + 1]) end
return 1
