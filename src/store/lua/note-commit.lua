-- Remembers a commit, and forgets the oldest over the limit. ARGV: id, its details as JSON, the limit.
local COMMITS, ORDER = 'pillarline:commits', 'pillarline:commit-order'
if call('HSETNX', COMMITS, ARGV[1], ARGV[2]) == 1 and call('RPUSH', ORDER, ARGV[1]) > tonumber(ARGV[3]) then
  call('HDEL', COMMITS, call('LPOP', ORDER))
end
