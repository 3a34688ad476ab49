firewall:
  default: drop
  open_ports: {{ [80, 443] if "lb" in salt["grains.get"]("roles", []) else [22] }}
