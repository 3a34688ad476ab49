#!lua flags=allow-oom
-- Orders a fetch among the others. Returns {a tick of the clock, the time}.
return { tick(), now() }
