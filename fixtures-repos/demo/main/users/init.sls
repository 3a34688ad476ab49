{% import_yaml "users/people.yaml" as people %}

users:
{% for name, person in people.items() if person.roles == "all" or grains.roles[0] in person.roles %}
  {{ name }}:
    uid: {{ person.uid }}
    sudo: {{ person.roles == "all" }}
{% endfor %}
