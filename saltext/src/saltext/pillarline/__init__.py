"""Salt's side of pillarline: the ext_pillar that reads Redis, and the engine that refreshes minions."""
