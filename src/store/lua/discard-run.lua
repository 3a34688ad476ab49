-- Closes a run and deletes what it staged. ARGV: run id.
discardRun(ARGV[1])
