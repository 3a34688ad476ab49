-- Removes the on-demand scopes that nobody has asked for in time and that have no pin, with their
-- records. Returns their names.
local expired = {}
forEachField(SCOPES, function(scope, expiry)
  if expiry == 'ahead' or tonumber(expiry) > now() or call('HEXISTS', 'pillarline:pins', scope) == 1 then return end
  for _, minion in ipairs(call('HKEYS', key('index', scope))) do call('UNLINK', recordKey(minion, scope)) end
  for _, part in ipairs({
    'environment', 'state', 'index', 'members', 'pending', 'volatile', 'listings', 'failed', 'warned',
    'causes', 'cause-since', 'cause-uses', 'history', 'versions', 'held-failed', 'held-causes',
    'past-failures',
  }) do
    call('UNLINK', key(part, scope))
  end
  call('HDEL', SCOPES, scope)
  expired[#expired + 1] = scope
end)
return expired
