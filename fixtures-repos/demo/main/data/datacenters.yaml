ams:
  timezone: Europe/Amsterdam
  nameservers: [10.10.0.2, 10.10.0.3]
  web_servers: [web-01, web-03, web-05, web-07]
nyc:
  timezone: America/New_York
  nameservers: [10.20.0.2, 10.20.0.3]
  web_servers: [web-02, web-04, web-06, web-08]
