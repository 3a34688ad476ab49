#!lua flags=allow-oom
-- Pins or unpins a scope. ARGV: scope, the pin as JSON or "". Returns 0 if there was no pin to remove.
local scope, json = ARGV[1], ARGV[2]
if json ~= '' then
  pin(scope, json)
elseif call('HDEL', PINS, scope) == 0 then
  return 0
end
-- A time, so that it can be compared with a copy from before Redis was emptied.
local previous = tonumber(call('HGET', META, 'pins-changed-at')) or 0
call('HSET', META, 'pins-changed-at', math.max(now(), previous + 1))
return 1
