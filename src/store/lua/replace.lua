-- Replaces entries of a hash, a list or a sorted set, leaving those that have changed since they were read.
-- ARGV: the key, then for each entry: its field, the value seen, its new field, its new value. Only a
--       hash has fields.
local target = ARGV[1]
local kind = call('TYPE', target).ok
for i = 2, #ARGV, 4 do
  local field, seen, newField, value = unpack(ARGV, i, i + 3)
  if kind == 'hash' and call('HGET', target, field) == seen then
    call('HSET', target, newField, value)
    if newField ~= field then call('HDEL', target, field) end
  elseif kind == 'list' then
    local at = call('LPOS', target, seen)
    if at then call('LSET', target, at, value) end
  elseif kind == 'zset' then
    local score = call('ZSCORE', target, seen)
    if score then
      call('ZADD', target, score, value)
      call('ZREM', target, seen)
    end
  end
end
-- A sweep that began before this may have found the old names unused, and the new ones too.
call('HINCRBY', META, 'root-changes', 1)
