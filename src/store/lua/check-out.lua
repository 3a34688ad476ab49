#!lua flags=allow-oom
-- Ends the watch of a process that never meant to keep one: its records are as old as they say.
call('HDEL', META, 'check-within')
forEachField(SCOPES, function(scope) call('HDEL', key('environment', scope), 'stale_at') end)
