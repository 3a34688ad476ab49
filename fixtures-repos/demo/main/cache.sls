memcached:
  port: 11211
  memory_mb: {{ (grains.mem_total * (0.25 if "worker" in grains.roles else 0.75)) | int }}
