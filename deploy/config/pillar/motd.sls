motd: Hello from {{ grains.id }}
