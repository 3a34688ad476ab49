#!lua
-- Fails if Redis is full, as does any script that has the line above and no flag.
return 1
