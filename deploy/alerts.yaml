# Alert rules for Prometheus. Scrape /metrics of each server and runner, in jobs whose names start with "cpa".
# Servers that share a database give the same figures for it, so those rules take the largest in each job.
groups:
  - name: cpa-process
    rules:
      - alert: CpaDown
        expr: up{job=~"cpa.*"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} does not answer. Read its log.'
      - alert: CpaDatabaseDown
        expr: cpa_ready{check="database"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot reach its database. Its log has the cause.'
      - alert: CpaNotReady
        # A spent budget has its own rule.
        expr: cpa_ready{check!~"database|budget(:.*)?"} == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'The check {{ $labels.check }} fails on {{ $labels.instance }}. /health/ready has the cause.'

  - name: cpa-server
    rules:
      - alert: CpaRequestsFailing
        expr: |
          sum by (job) (rate(cpa_http_requests_total{status=~"5.."}[5m]))
            / sum by (job) (rate(cpa_http_requests_total[5m])) > 0.05
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: 'More than 5% of requests fail. Read the log of the servers.'
      - alert: CpaRequestsSlow
        expr: histogram_quantile(0.95, sum by (job, le) (rate(cpa_http_request_duration_seconds_bucket[5m]))) > 2.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'One request in twenty takes over 2.5 seconds. Look at the load of the servers and the database.'
      - alert: CpaWrongKeys
        expr: sum by (job) (increase(cpa_http_requests_total{status=~"401|429"}[10m])) > 30
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'Wrong keys keep coming. The log names the address in "A key was refused".'
      - alert: CpaNoRunner
        expr: max by (job) (cpa_sessions) == 0 and max by (job) (cpa_task_oldest_wait_seconds{state="queued"}) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: 'Tasks are queued, and no runner is connected.'
      - alert: CpaQueueStalled
        expr: max by (job) (cpa_task_oldest_wait_seconds{state="queued"}) > 2 * 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: 'A task has been queued for over two hours. "cpa task show" says what it waits for.'
      - alert: CpaPersonNeeded
        expr: max by (job, state) (cpa_task_oldest_wait_seconds{state=~"review|blocked"}) > 3 * 86400
        labels: { severity: info }
        annotations:
          summary: 'A task in the state {{ $labels.state }} has waited three days for a person.'
      - alert: CpaOutboxFailing
        expr: max by (job, kind) (cpa_outbox_messages{state="failing"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: 'Calls of the kind {{ $labels.kind }} keep failing. The log has the cause.'
      - alert: CpaOutboxStalled
        expr: max by (job) (cpa_outbox_overdue_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'No server sends a call that is due. Check the forge and notification settings of each.'
      - alert: CpaForgeRateLimit
        expr: min by (job, forge) (cpa_forge_rate_limit_remaining) < 50 or max by (job, forge) (cpa_forge_rate_limit_wait_seconds) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'The rate limit of {{ $labels.forge }} is spent, or nearly. Raise CONTROL_PLANE_FORGE_POLL.'
      - alert: CpaDayBudgetLow
        expr: max by (job) (cpa_spend_today_usd / cpa_budget_day_usd) >= 0.9
        labels: { severity: warning }
        annotations:
          summary: "Nine tenths of the day's budget are spent. At the cap, work stops until midnight in UTC."

  - name: cpa-runner
    rules:
      - alert: CpaRunnerBudgetSpent
        expr: cpa_ready{check=~"budget(:.*)?"} == 0
        labels: { severity: info }
        annotations:
          summary: '{{ $labels.instance }} takes no task until midnight in UTC, since its budget is spent.'
      - alert: CpaRunsFailing
        expr: |
          sum by (job, instance) (increase(cpa_runs_total{outcome="failed"}[1h])) >= 3
            and sum by (job, instance) (increase(cpa_runs_total{outcome="failed"}[1h]))
              / sum by (job, instance) (increase(cpa_runs_total[1h])) > 0.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Most runs on {{ $labels.instance }} fail. "cpa task show" has the cause of each.'
      - alert: CpaPushesOwed
        expr: cpa_pushes_owed > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: 'Finished work on {{ $labels.instance }} has not reached the forge. Keep its volume.'
      - alert: CpaDiskLow
        expr: cpa_disk_free_bytes < 2 * 1024 ^ 3
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} has under 2 GB free. By default it takes no task under 1 GB.'
