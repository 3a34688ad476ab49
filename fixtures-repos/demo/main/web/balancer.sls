{% import_yaml "data/datacenters.yaml" as datacenters %}

haproxy:
  maxconn: {{ grains.num_cpus * 5000 }}
  backends:
{% for server in datacenters[grains.datacenter].web_servers %}
    {{ server }}: {{ server }}.{{ grains.datacenter }}.example.com:8080
{% endfor %}
