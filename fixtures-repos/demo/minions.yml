# Minion id to grains. db-03 has no `rack`, which db/replica.sls needs: it fails on purpose.
bastion-01:
  os: Debian
  os_family: Debian
  datacenter: ams
  rack: r1
  roles: [bastion]
  num_cpus: 2
  mem_total: 2048
  ipv4: [10.10.0.10]
lb-01:
  os: Debian
  os_family: Debian
  datacenter: ams
  rack: r2
  roles: [lb]
  num_cpus: 4
  mem_total: 8192
  ipv4: [10.10.0.11]
lb-02:
  os: Debian
  os_family: Debian
  datacenter: nyc
  rack: r3
  roles: [lb]
  num_cpus: 4
  mem_total: 8192
  ipv4: [10.20.0.12]
web-01:
  os: Debian
  os_family: Debian
  datacenter: ams
  rack: r4
  roles: [web]
  num_cpus: 4
  mem_total: 16384
  ipv4: [10.10.0.13]
web-02:
  os: Debian
  os_family: Debian
  datacenter: nyc
  rack: r1
  roles: [web]
  num_cpus: 4
  mem_total: 16384
  ipv4: [10.20.0.14]
web-03:
  os: Debian
  os_family: Debian
  datacenter: ams
  rack: r2
  roles: [web]
  num_cpus: 4
  mem_total: 16384
  ipv4: [10.10.0.15]
web-04:
  os: Debian
  os_family: Debian
  datacenter: nyc
  rack: r3
  roles: [web]
  num_cpus: 4
  mem_total: 16384
  ipv4: [10.20.0.16]
web-05:
  os: Debian
  os_family: Debian
  datacenter: ams
  rack: r4
  roles: [web]
  num_cpus: 8
  mem_total: 16384
  ipv4: [10.10.0.17]
web-06:
  os: Ubuntu
  os_family: Debian
  datacenter: nyc
  rack: r1
  roles: [web]
  num_cpus: 8
  mem_total: 16384
  ipv4: [10.20.0.18]
web-07:
  os: Ubuntu
  os_family: Debian
  datacenter: ams
  rack: r2
  roles: [web]
  num_cpus: 8
  mem_total: 16384
  ipv4: [10.10.0.19]
web-08:
  os: Ubuntu
  os_family: Debian
  datacenter: nyc
  rack: r3
  roles: [web]
  num_cpus: 8
  mem_total: 16384
  ipv4: [10.20.0.20]
db-01:
  os: Rocky
  os_family: RedHat
  datacenter: ams
  rack: r4
  roles: [db]
  num_cpus: 16
  mem_total: 65536
  ipv4: [10.10.0.21]
db-02:
  os: Rocky
  os_family: RedHat
  datacenter: ams
  rack: r1
  roles: [db]
  num_cpus: 16
  mem_total: 65536
  ipv4: [10.10.0.22]
db-03:
  os: Rocky
  os_family: RedHat
  datacenter: nyc
  roles: [db]
  num_cpus: 16
  mem_total: 65536
  ipv4: [10.20.0.23]
cache-01:
  os: Debian
  os_family: Debian
  datacenter: ams
  rack: r3
  roles: [cache]
  num_cpus: 2
  mem_total: 16384
  ipv4: [10.10.0.24]
cache-02:
  os: Debian
  os_family: Debian
  datacenter: nyc
  rack: r4
  roles: [cache]
  num_cpus: 2
  mem_total: 8192
  ipv4: [10.20.0.25]
worker-01:
  os: Ubuntu
  os_family: Debian
  datacenter: ams
  rack: r1
  roles: [worker]
  num_cpus: 8
  mem_total: 32768
  ipv4: [10.10.0.26]
worker-02:
  os: Ubuntu
  os_family: Debian
  datacenter: ams
  rack: r2
  roles: [worker]
  num_cpus: 8
  mem_total: 32768
  ipv4: [10.10.0.27]
worker-03:
  os: Ubuntu
  os_family: Debian
  datacenter: nyc
  rack: r3
  roles: [worker, cache]
  num_cpus: 8
  mem_total: 32768
  ipv4: [10.20.0.28]
monitor-01:
  os: Debian
  os_family: Debian
  datacenter: ams
  rack: r4
  roles: [monitor]
  num_cpus: 4
  mem_total: 8192
  ipv4: [10.10.0.29]
