{{ saltenv }}:
  "*":
    - common
    - motd
    - users
  "roles:web":
    - match: grain
    - web
  "roles:lb":
    - match: grain
    - web.balancer
  "db-*":
    - db
  "G@roles:cache":
    - cache
  "worker-*":
    - worker
  "monitor-*":
    - monitoring
  public:
    - match: nodegroup
    - firewall
