{% import_yaml "data/versions.yaml" as versions %}

{% if grains.id != "db-01" %}
include:
  - .replica
{% endif %}

postgres:
  version: {{ versions.postgres }}
  listen_address: {{ grains.ipv4 | first }}
  shared_buffers: {{ grains.mem_total // 4 }}MB
  password: not-a-real-secret
