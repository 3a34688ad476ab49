motd: Managed by Salt
