# Alerts for Duet. Each has an entry in docs/runbook.md, and tests in alerts_test.yml.
# `critical` needs someone now. `warning` can wait for working hours.
groups:
  - name: duet
    rules:
      - alert: DuetDaemonDown
        expr: up{job="duet"} == 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: The Duet daemon does not answer
          description: Prometheus has not been able to scrape {{ $labels.instance }} for 3 minutes.
          runbook: docs/runbook.md#duetdaemondown

      - alert: DuetNotScraped
        expr: absent(up{job="duet"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Prometheus scrapes no Duet daemon
          description: No target has the job name "duet", so a daemon that stops raises no alert.
          runbook: docs/runbook.md#duetnotscraped

      - alert: DuetPeerDown
        expr: duet_peer_up == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The link to {{ $labels.peer }} is down
          description: "{{ $labels.instance }} has had no link to {{ $labels.peer }} for 5 minutes. No job with it can run."
          runbook: docs/runbook.md#duetpeerdown

      # A link that keeps coming back never trips DuetPeerDown, and holds off the pool alerts. A break is two changes.
      - alert: DuetLinkFlapping
        expr: changes(duet_peer_up[30m]) >= 8
        labels:
          severity: warning
        annotations:
          summary: The link to {{ $labels.peer }} keeps breaking
          description: The link from {{ $labels.instance }} to {{ $labels.peer }} broke 4 times or more in 30 minutes.
          runbook: docs/runbook.md#duetlinkflapping

      # One event is enough. increase() needs a sample from before it, so the other two parts find an event that came
      # before the first scrape or during a long gap, and one just after a restart that brought back the old count.
      - alert: DuetCheatingDetected
        expr: |
          increase(duet_cheating_detected_total[1h]) > 0
          or (
            duet_cheating_detected_total > 0
            unless duet_cheating_detected_total == last_over_time(duet_cheating_detected_total[1d] offset 1h)
          )
          or (duet_cheating_detected_total > 0 and resets(duet_link_sent_bytes_total[1h]) > 0)
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.peer }} failed a check against cheating"
          description: "{{ $labels.instance }} caught {{ $labels.peer }} failing a check. Run no more jobs with it until you know why."
          runbook: docs/runbook.md#duetcheatingdetected

      # The count outlasts restarts, so this fires for an hour after each rise.
      - alert: DuetCheckUnfinished
        expr: |
          duet_unfinished_checks > 0
          unless duet_unfinished_checks == last_over_time(duet_unfinished_checks[1d] offset 1h)
        labels:
          severity: warning
        annotations:
          summary: A check with {{ $labels.peer }} was left unfinished
          description: "{{ $labels.instance }} has counted {{ $value }} such checks with {{ $labels.peer }}. At 5, covert and malicious jobs stop."
          runbook: docs/runbook.md#duetcheckunfinished

      - alert: DuetCovertJobsSuspended
        expr: duet_covert_jobs_suspended == 1
        labels:
          severity: critical
        annotations:
          summary: Covert jobs with {{ $labels.peer }} are suspended
          description: "{{ $labels.instance }} refuses them, because one broke off when the peer was to open its copies."
          runbook: docs/runbook.md#duetcovertjobssuspended

      - alert: DuetRekeyingStopped
        expr: duet_rekeying_stopped == 1
        labels:
          severity: critical
        annotations:
          summary: Covert and malicious jobs with {{ $labels.peer }} have stopped
          description: "{{ $labels.instance }} makes no keys for them, because too many checks were left unfinished."
          runbook: docs/runbook.md#duetrekeyingstopped

      # The first part is for a busy daemon: 3 failures, and over a tenth of the jobs. The second is for a quiet one:
      # 2 failures, and no success. increase() extrapolates, hence the halves. Jobs that were refused or cancelled,
      # or had a marked output, count on neither side, and DuetPeerDown speaks for the failures of an outage.
      - alert: DuetJobsFailing
        expr: |
          (
            (sum without (code) (increase(duet_job_errors_total{code!~"REFUSED|CANCELLED|OVERFLOW|DIVISION_BY_ZERO|REPEATED_KEY|BOUND_EXCEEDED"}[15m])) > 2.5)
              > sum without (protocol, state) (increase(duet_jobs_total{state="succeeded"}[15m])) / 9
            or
            sum without (code) (increase(duet_job_errors_total{code!~"REFUSED|CANCELLED|OVERFLOW|DIVISION_BY_ZERO|REPEATED_KEY|BOUND_EXCEEDED"}[6h])) > 1.5
              and sum without (protocol, state) (increase(duet_jobs_total{state="succeeded"}[6h])) == 0
          )
          and duet_peer_up == 1
          unless on (job, instance, peer) max_over_time(ALERTS{alertname="DuetPeerDown", alertstate="firing"}[15m])
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Jobs with {{ $labels.peer }} are failing
          description: On {{ $labels.instance }}, over a tenth of the recent jobs with {{ $labels.peer }} failed.
          runbook: docs/runbook.md#duetjobsfailing

      # Refills run, and jobs outrun them. The average sees through a level that touches the mark now and then. A pool
      # that no job draws on is only filling, and one that gets nothing is DuetRefillStalled's.
      - alert: DuetPoolLow
        expr: |
          avg_over_time(duet_pool_available[15m]) < duet_pool_low_mark
          and increase(duet_pool_consumed_total[15m]) > 0
          and increase(duet_pool_generated_total[15m]) > 0
          and ignoring (kind) duet_peer_up == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.kind }} pool with {{ $labels.peer }} stays low
          description: On {{ $labels.instance }}, jobs have kept the pool below its low mark for 30 minutes, though refills run.
          runbook: docs/runbook.md#duetpoollow

      # A refill is due at the low mark, even one of 0, unless the pool is at its high mark, as an unused one is.
      - alert: DuetRefillStalled
        expr: |
          duet_pool_available <= duet_pool_low_mark
          and duet_pool_available < duet_pool_high_mark
          and increase(duet_pool_generated_total[5m]) == 0
          and ignoring (kind) duet_peer_up == 1
          unless ignoring (kind, peer) duet_disk_free_bytes < duet_disk_reserve_bytes
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.kind }} pool with {{ $labels.peer }} does not refill
          description: On {{ $labels.instance }}, a refill has been due for 10 minutes and has added nothing, though the link is up.
          runbook: docs/runbook.md#duetrefillstalled

      # Refills stop a few blocks short of the reserve, hence the margin. Both trends must agree, so that one step,
      # such as a large pool being filled, is not taken for a slope. The last line leaves the rest to DuetDiskFull.
      - alert: DuetDiskFilling
        expr: |
          (
            duet_disk_free_bytes < duet_disk_reserve_bytes + 256 * 2^20
            or
            duet_disk_free_bytes - duet_disk_reserve_bytes < duet_disk_size_bytes / 4
              and predict_linear(duet_disk_free_bytes[6h], 86400) < duet_disk_reserve_bytes
              and predict_linear(duet_disk_free_bytes[1h], 86400) < duet_disk_reserve_bytes
          )
          and duet_disk_free_bytes >= clamp_min(duet_disk_reserve_bytes, 64 * 2^20)
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The disk of Duet's state is filling
          description: On {{ $labels.instance }}, free space is near limits.free_disk, or will reach it within a day.
          runbook: docs/runbook.md#duetdiskfilling

      # The floor is for a reserve of 0.
      - alert: DuetDiskFull
        expr: duet_disk_free_bytes < clamp_min(duet_disk_reserve_bytes, 64 * 2^20)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The disk of Duet's state is nearly full
          description: "{{ $labels.instance }} has {{ $value | humanize1024 }}B free. Jobs fail once that is gone."
          runbook: docs/runbook.md#duetdiskfull

      - alert: DuetCertificateExpiring
        expr: (duet_api_certificate_expiry_timestamp_seconds - time() > 0) < 14 * 86400
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The certificate of Duet's API expires soon
          description: The certificate of {{ $labels.instance }} expires in {{ $value | humanizeDuration }}.
          runbook: docs/runbook.md#duetcertificateexpiring

      - alert: DuetCertificateExpired
        expr: duet_api_certificate_expiry_timestamp_seconds <= time()
        labels:
          severity: critical
        annotations:
          summary: The certificate of Duet's API has expired
          description: Clients cannot make new connections to the API of {{ $labels.instance }} over TCP.
          runbook: docs/runbook.md#duetcertificateexpired
