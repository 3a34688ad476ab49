# Prometheus rules for pillarline. They expect a scrape job named "pillarline". See runbook.md.
groups:
  - name: pillarline
    rules:
      - alert: PillarlineMinionsFailed
        expr: max by (pillarenv, saltenv) (pillarline_minions_failed) > 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: '{{ $value }} minions have no pillar in pillarenv "{{ $labels.pillarenv }}". Run "pillarline failures".'
      - alert: PillarlineEnvironmentStale
        expr: max by (pillarenv, saltenv) (pillarline_environment_stale) == 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: 'Pillarenv "{{ $labels.pillarenv }}" is not being kept current, or a run is held. "pillarline status" says why.'
      - alert: PillarlineNoWorker
        expr: max(pillarline_render_workers) == 0 and max(pillarline_redis_up) == 1
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No render worker runs with the config in force.
      - alert: PillarlineDown
        expr: max(pillarline_redis_up) == 0 or absent(up{job="pillarline"} == 1)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: The service, or its Redis, cannot be reached.
      - alert: PillarlineProblem
        expr: max(pillarline_problems) > 0
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: 'A process has a problem, such as a backup that fails. "pillarline status" lists it.'
      - alert: PillarlinePinForgotten
        expr: max by (pillarenv, saltenv) (pillarline_environment_pinned) == 1
        for: 24h
        labels: {severity: ticket}
        annotations:
          summary: 'Pillarenv "{{ $labels.pillarenv }}" has ignored pushes for a day. "pillarline unpin", with any --pillarenv that the pin had, ends that.'
      - alert: PillarlineRolloutStuck
        expr: max by (pillarenv, saltenv) (pillarline_rollout_overdue_seconds) > 3600
        labels: {severity: ticket}
        annotations:
          summary: 'A rollout in pillarenv "{{ $labels.pillarenv }}" has waited an hour for an order, or for state runs. See "pillarline status".'
