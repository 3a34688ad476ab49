{% import_yaml "data/datacenters.yaml" as datacenters %}
{% set site = datacenters[grains.datacenter] %}

include:
  - .packages

environment: {{ "production" if saltenv == "base" else saltenv }}
timezone: {{ site.timezone }}
resolver:
  search: {{ grains.datacenter }}.example.com
  nameservers: {{ site.nameservers | tojson }}
