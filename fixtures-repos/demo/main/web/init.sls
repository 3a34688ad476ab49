{% import_yaml "data/versions.yaml" as versions %}

nginx:
  worker_processes: {{ grains.num_cpus }}
  error_pages:
    404: /missing.html
    503: /maintenance.html

shop:
  version: {{ versions.shop }}
  database_host: db-01.ams.example.com
  trace_sample_rate: 1.0
