-- Runs before every script. A newer release may take Redis over while this process is still running.
local storedFormat = call('HGET', META, 'format')
if storedFormat and storedFormat ~= FORMAT then
  return redis.error_reply('ERR Redis holds data in format ' .. storedFormat .. ': upgrade pillarline')
end
