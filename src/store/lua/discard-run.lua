#!lua flags=allow-oom
-- Closes a run, and deletes a slice of what it staged. ARGV: run id. Returns how many records are left.
local run = key('run', ARGV[1])
-- With no lease, it belongs to a switch, which any fetcher will finish, or to a rollout.
if call('PTTL', run) == -1 then return 0 end

call('UNLINK', run)
for _, parts in ipairs({ { 'entries', 'causes', 'listings', 'held', 'limited', 'outdated', 'verdicts' }, ROLLOUT_SETS }) do
  for _, part in ipairs(parts) do call('UNLINK', run .. ':' .. part) end
end
for _, minion in ipairs(call('SPOP', run .. ':records', 500)) do call('UNLINK', run .. ':record:' .. minion) end
local left = call('SCARD', run .. ':records')
if left == 0 then call('HDEL', 'pillarline:runs', ARGV[1]) end
return left
