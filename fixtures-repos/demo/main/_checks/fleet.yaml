- name: caches have a port
  target: G@roles:cache
  key: memcached
  schema:
    required: [port]
    properties:
      port: {type: integer, minimum: 1024, maximum: 65535}

- name: caches fit in memory
  target: G@roles:cache
  assert: pillar.memcached.memory_mb < grains.mem_total

- name: databases have their own addresses
  unique: postgres:listen_address

- name: the database password stays on the databases
  file: db/*.sls
  only: db-*
