postgres:
  replica:
    primary: db-01.ams.example.com
    failover_group: {{ grains.rack }}
