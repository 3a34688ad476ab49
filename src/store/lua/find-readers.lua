#!lua flags=no-writes
-- One page of the search for the minions that made certain reads. It runs here so that the index,
-- which grows with the fleet, does not cross the network for each push.
-- ARGV: environment, cursor, then the tags of the reads. Returns {next cursor, groups}. A group is a JSON list:
-- how its minions used the reads, then the minions. That has each tag with its `=` and digest, a `~` for one that
-- counts through the top files, and a `?` for any other.
local FEW = 8
local count, width = #ARGV - 2, #ARGV[3]
local wanted = {}
for i = 3, #ARGV do wanted[ARGV[i]] = true end

local function useAt(entry, at)
  local mark = entry:sub(at + width, at + width)
  if mark == '=' then return entry:sub(at, at + 2 * width) .. ' ' end
  return mark == '~' and mark or '?'
end

local function usesIn(entry)
  local uses = ''
  if count <= FEW then
    for i = 3, #ARGV do
      local at = entry:find(ARGV[i], 1, true)
      if at then uses = uses .. useAt(entry, at) end
    end
    return uses
  end
  local at = select(2, entry:find('^%S* %S* %S* %S* %S* '))
  at = (entry:find(' ', at + 1, true) or at) + 1
  while at < #entry do
    if wanted[entry:sub(at, at + width - 1)] then uses = uses .. useAt(entry, at) end
    at = at + width
    local mark = entry:sub(at, at)
    if mark == '=' or mark == '~' then at = at + width + 1 end
  end
  return uses
end

local cursor, page = unpack(call('HSCAN', key('index', ARGV[1]), ARGV[2], 'COUNT', 500))
local byUses, groups = {}, {}
for i = 1, #page, 2 do
  local uses = usesIn(page[i + 1])
  if uses ~= '' then
    byUses[uses] = byUses[uses] or { uses }
    table.insert(byUses[uses], page[i])
  end
end
for _, group in pairs(byUses) do groups[#groups + 1] = cjson.encode(group) end
return { cursor, groups }
