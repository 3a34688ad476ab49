{% import_yaml "data/versions.yaml" as versions %}

shop:
  version: {{ versions.shop }}
  queues:
    mail: 2
    images: {{ grains.num_cpus - 2 }}
