{% import_yaml "data/datacenters.yaml" as datacenters %}

prometheus:
  retention: 30d
  targets:
{% for name, site in datacenters | dictsort %}
    {{ name }}: {{ site.web_servers | tojson }}
{% endfor %}
