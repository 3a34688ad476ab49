-- Runs STEPS, the bodies of other scripts. ARGV: the arguments of each, counted. Returns 1.
local all, at = ARGV, 1
for _, step in ipairs(STEPS) do
  ARGV, at = counted(at)
  step()
  ARGV = all
end
return 1
