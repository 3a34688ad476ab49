{{ saltenv | tojson }}:
  "*":
    - pillarline_guard
