# promtool test rules alerts_test.yml
#
# Samples are a minute apart. Each peer or instance is one case, and is named for it. A check lists all that fires, so
# the cases that it leaves out must be quiet.
rule_files:
  - alerts.yml
evaluation_interval: 1m

tests:
  - name: a daemon that does not answer
    interval: 1m
    input_series:
      - {series: 'up{job="duet", instance="stopped"}', values: 1x9 0x20}
      - {series: 'up{job="duet", instance="restarted"}', values: 1x9 0 0 1x18}
      - {series: 'up{job="other", instance="not-duet"}', values: 0x30}
    alert_rule_test:
      - {alertname: DuetDaemonDown, eval_time: 12m, exp_alerts: []}
      - alertname: DuetDaemonDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {job: duet, instance: stopped, severity: critical}
            exp_annotations:
              summary: The Duet daemon does not answer
              description: Prometheus has not been able to scrape stopped for 3 minutes.
              runbook: docs/runbook.md#duetdaemondown
      - {alertname: DuetNotScraped, eval_time: 30m, exp_alerts: []}
    promql_expr_test:
      - expr: group by (alertname, instance) (max_over_time(ALERTS{alertstate="firing", instance!=""}[30m]))
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="DuetDaemonDown", instance="stopped"}', value: 1}

  - name: a scrape job under another name
    interval: 1m
    input_series:
      - {series: 'up{job="mpc", instance="a"}', values: 1x20}
    alert_rule_test:
      - {alertname: DuetNotScraped, eval_time: 9m, exp_alerts: []}
      - alertname: DuetNotScraped
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: duet, severity: warning}
            exp_annotations:
              summary: Prometheus scrapes no Duet daemon
              description: No target has the job name "duet", so a daemon that stops raises no alert.
              runbook: docs/runbook.md#duetnotscraped

  - name: links
    interval: 1m
    input_series:
      - {series: 'duet_peer_up{instance="a", peer="gone"}', values: 1x9 0x20 1x40}
      - {series: 'duet_peer_up{instance="a", peer="short-break"}', values: 1x9 0x3 1x56}
      - {series: 'duet_peer_up{instance="a", peer="removed"}', values: 1x9 0 0 stale}
      - {series: 'duet_peer_up{instance="a", peer="three-breaks"}', values: 1 0 1 0 1 0 1x64}
      - {series: 'duet_peer_up{instance="a", peer="flapping"}', values: 1 0 0 1 0 0 1 0 0 1 0 0 1x58}
    alert_rule_test:
      - {alertname: DuetPeerDown, eval_time: 14m, exp_alerts: []}
      - alertname: DuetPeerDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, peer: gone, severity: critical}
            exp_annotations:
              summary: The link to gone is down
              description: a has had no link to gone for 5 minutes. No job with it can run.
              runbook: docs/runbook.md#duetpeerdown
      - {alertname: DuetPeerDown, eval_time: 31m, exp_alerts: []}
      - alertname: DuetLinkFlapping
        eval_time: 12m
        exp_alerts:
          - exp_labels: {instance: a, peer: flapping, severity: warning}
            exp_annotations:
              summary: The link to flapping keeps breaking
              description: The link from a to flapping broke 4 times or more in 30 minutes.
              runbook: docs/runbook.md#duetlinkflapping
      - {alertname: DuetLinkFlapping, eval_time: 45m, exp_alerts: []}
    promql_expr_test:
      - expr: group by (alertname, peer) (max_over_time(ALERTS{alertstate="firing", peer!=""}[70m]))
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="DuetPeerDown", peer="gone"}', value: 1}
          - {labels: '{alertname="DuetLinkFlapping", peer="flapping"}', value: 1}

  - name: one event of cheating fires at once, and for an hour
    interval: 1m
    input_series:
      - {series: 'duet_cheating_detected_total{instance="a", peer="bob"}', values: 0x69 1x80}
    alert_rule_test:
      - {alertname: DuetCheatingDetected, eval_time: 69m, exp_alerts: []}
      - alertname: DuetCheatingDetected
        eval_time: 70m
        exp_alerts:
          - exp_labels: {instance: a, peer: bob, severity: critical}
            exp_annotations:
              summary: bob failed a check against cheating
              description: a caught bob failing a check. Run no more jobs with it until you know why.
              runbook: docs/runbook.md#duetcheatingdetected
      - {alertname: DuetCheatingDetected, eval_time: 131m, exp_alerts: []}

  - name: cheating, around restarts and gaps
    interval: 1m
    input_series:
      - {series: 'duet_cheating_detected_total{peer="honest"}', values: 0x200}
      - {series: 'duet_link_sent_bytes_total{peer="honest"}', values: 0+9x179 0+9x20}
      - {series: 'duet_cheating_detected_total{peer="long-ago"}', values: 1x200}
      - {series: 'duet_cheating_detected_total{peer="long-ago-then-restart"}', values: 1x179 0x20}
      - {series: 'duet_link_sent_bytes_total{peer="long-ago-then-restart"}', values: 0+9x179 0+9x20}
      - {series: 'duet_cheating_detected_total{peer="long-ago-then-gap"}', values: 1x99 stale _x79 1x20}
      - {series: 'duet_cheating_detected_total{peer="then-restart"}', values: 0x169 1 0x29}
      - {series: 'duet_cheating_detected_total{peer="before-first-scrape"}', values: _x180 1x20}
      - {series: 'duet_cheating_detected_total{peer="during-gap"}', values: 0x99 stale _x79 1x20}
      - {series: 'duet_cheating_detected_total{peer="again-after-restart"}', values: 1x200}
      - {series: 'duet_link_sent_bytes_total{peer="again-after-restart"}', values: 0+9x179 0+9x20}
    promql_expr_test:
      - expr: group by (peer) (max_over_time(ALERTS{alertname="DuetCheatingDetected", alertstate="firing"}[2h]))
        eval_time: 200m
        exp_samples:
          - {labels: '{peer="then-restart"}', value: 1}
          - {labels: '{peer="before-first-scrape"}', value: 1}
          - {labels: '{peer="during-gap"}', value: 1}
          - {labels: '{peer="again-after-restart"}', value: 1}

  - name: an unfinished check warns for an hour, and the fifth needs an operator
    interval: 1m
    input_series:
      - {series: 'duet_unfinished_checks{instance="a", peer="bob"}', values: 0x69 1x79 5x29 0x20}
      - {series: 'duet_rekeying_stopped{instance="a", peer="bob"}', values: 0x149 1x29 0x20}
    alert_rule_test:
      - {alertname: DuetCheckUnfinished, eval_time: 69m, exp_alerts: []}
      - alertname: DuetCheckUnfinished
        eval_time: 70m
        exp_alerts:
          - exp_labels: {instance: a, peer: bob, severity: warning}
            exp_annotations:
              summary: A check with bob was left unfinished
              description: a has counted 1 such checks with bob. At 5, covert and malicious jobs stop.
              runbook: docs/runbook.md#duetcheckunfinished
      - {alertname: DuetCheckUnfinished, eval_time: 131m, exp_alerts: []}
      - {alertname: DuetRekeyingStopped, eval_time: 149m, exp_alerts: []}
      - alertname: DuetRekeyingStopped
        eval_time: 150m
        exp_alerts:
          - exp_labels: {instance: a, peer: bob, severity: critical}
            exp_annotations:
              summary: Covert and malicious jobs with bob have stopped
              description: a makes no keys for them, because too many checks were left unfinished.
              runbook: docs/runbook.md#duetrekeyingstopped
      - {alertname: DuetRekeyingStopped, eval_time: 181m, exp_alerts: []}

  - name: a covert job that breaks off needs an operator
    interval: 1m
    input_series:
      - {series: 'duet_covert_jobs_suspended{instance="a", peer="bob"}', values: 0x9 1x119 0x10}
    alert_rule_test:
      - {alertname: DuetCovertJobsSuspended, eval_time: 9m, exp_alerts: []}
      - alertname: DuetCovertJobsSuspended
        eval_time: 120m
        exp_alerts:
          - exp_labels: {instance: a, peer: bob, severity: critical}
            exp_annotations:
              summary: Covert jobs with bob are suspended
              description: a refuses them, because one broke off when the peer was to open its copies.
              runbook: docs/runbook.md#duetcovertjobssuspended
      - {alertname: DuetCovertJobsSuspended, eval_time: 131m, exp_alerts: []}

  - name: failures add up over codes, and successes over protocols
    interval: 1m
    input_series:
      - {series: 'duet_peer_up{instance="a", peer="bob"}', values: 1x60}
      - {series: 'duet_jobs_total{instance="a", peer="bob", protocol="yao", state="succeeded"}', values: 0+40x60}
      - {series: 'duet_jobs_total{instance="a", peer="bob", protocol="gmw", state="succeeded"}', values: 0+40x60}
      - {series: 'duet_job_errors_total{instance="a", peer="bob", code="SYSTEM"}', values: 0+6x20 120x40}
      - {series: 'duet_job_errors_total{instance="a", peer="bob", code="LINK_LOST"}', values: 0+6x20 120x40}
    alert_rule_test:
      - {alertname: DuetJobsFailing, eval_time: 5m, exp_alerts: []}
      - alertname: DuetJobsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: a, peer: bob, severity: critical}
            exp_annotations:
              summary: Jobs with bob are failing
              description: On a, over a tenth of the recent jobs with bob failed.
              runbook: docs/runbook.md#duetjobsfailing
      - {alertname: DuetJobsFailing, eval_time: 30m, exp_alerts: []}

  - name: which failures count
    interval: 1m
    input_series:
      - {series: 'duet_peer_up{peer="one-in-thousands"}', values: 1x180}
      - {series: 'duet_jobs_total{peer="one-in-thousands", state="succeeded"}', values: 0+500x180}
      - {series: 'duet_job_errors_total{peer="one-in-thousands", code="SYSTEM"}', values: 0x30 1x150}
      - {series: 'duet_peer_up{peer="one-in-twenty"}', values: 1x180}
      - {series: 'duet_jobs_total{peer="one-in-twenty", state="succeeded"}', values: 0+95x180}
      - {series: 'duet_job_errors_total{peer="one-in-twenty", code="SYSTEM"}', values: 0+5x180}
      - {series: 'duet_peer_up{peer="two-among-few"}', values: 1x180}
      - {series: 'duet_jobs_total{peer="two-among-few", state="succeeded"}', values: 0x10 1x9 2x160}
      - {series: 'duet_job_errors_total{peer="two-among-few", code="SYSTEM"}', values: 0x30 2x150}
      - {series: 'duet_peer_up{peer="three-among-few"}', values: 1x180}
      - {series: 'duet_jobs_total{peer="three-among-few", state="succeeded"}', values: 0x10 1x9 2x160}
      - {series: 'duet_job_errors_total{peer="three-among-few", code="SYSTEM"}', values: 0x30 3x150}
      - {series: 'duet_peer_up{peer="only-job"}', values: 1x180}
      - {series: 'duet_jobs_total{peer="only-job", state="succeeded"}', values: 0x180}
      - {series: 'duet_job_errors_total{peer="only-job", code="PEER_TIMEOUT"}', values: 0x30 1x150}
      - {series: 'duet_peer_up{peer="every-hourly-job"}', values: 1x180}
      - {series: 'duet_jobs_total{peer="every-hourly-job", state="succeeded"}', values: 0x180}
      - {series: 'duet_job_errors_total{peer="every-hourly-job", code="PEER_TIMEOUT"}', values: 0x30 1x59 2x59 3x30}
      - {series: 'duet_peer_up{peer="refused-or-cancelled"}', values: 1x180}
      - {series: 'duet_jobs_total{peer="refused-or-cancelled", state="succeeded"}', values: 0x180}
      - {series: 'duet_job_errors_total{peer="refused-or-cancelled", code="REFUSED"}', values: 0+9x180}
      - {series: 'duet_job_errors_total{peer="refused-or-cancelled", code="CANCELLED"}', values: 0+9x180}
      - {series: 'duet_job_errors_total{peer="refused-or-cancelled", code="SYSTEM"}', values: 0x180}
      - {series: 'duet_peer_up{peer="marked"}', values: 1x180}
      - {series: 'duet_jobs_total{peer="marked", state="succeeded"}', values: 0x180}
      - {series: 'duet_job_errors_total{peer="marked", code="OVERFLOW"}', values: 0+9x180}
      - {series: 'duet_job_errors_total{peer="marked", code="DIVISION_BY_ZERO"}', values: 0+9x180}
      - {series: 'duet_job_errors_total{peer="marked", code="REPEATED_KEY"}', values: 0+9x180}
      - {series: 'duet_job_errors_total{peer="marked", code="BOUND_EXCEEDED"}', values: 0+9x180}
      - {series: 'duet_peer_up{peer="among-refusals"}', values: 1x180}
      - {series: 'duet_jobs_total{peer="among-refusals", state="succeeded"}', values: 0+1x180}
      - {series: 'duet_job_errors_total{peer="among-refusals", code="REFUSED"}', values: 0+500x180}
      - {series: 'duet_job_errors_total{peer="among-refusals", code="SYSTEM"}', values: 0+1x180}
      - {series: 'duet_peer_up{peer="restarted"}', values: 1x180}
      - {series: 'duet_jobs_total{peer="restarted", state="succeeded"}', values: 9000+1x30 0+1x150}
      - {series: 'duet_job_errors_total{peer="restarted", code="SYSTEM"}', values: 70x30 0x150}
      - {series: 'duet_peer_up{peer="failing-across-restart"}', values: 1x180}
      - {series: 'duet_jobs_total{peer="failing-across-restart", state="succeeded"}', values: 9000+1x3 0+1x177}
      - {series: 'duet_job_errors_total{peer="failing-across-restart", code="SYSTEM"}', values: 70+1x3 0+1x7 7x170}
      - {series: 'duet_peer_up{peer="outage"}', values: 1x29 0x29 1x120}
      - {series: 'duet_jobs_total{peer="outage", state="succeeded"}', values: 0+9x29 261x29 261+9x120}
      - {series: 'duet_job_errors_total{peer="outage", code="PEER_TIMEOUT"}', values: 0x29 9+9x29 270x120}
    promql_expr_test:
      - expr: group by (alertname, peer) (max_over_time(ALERTS{alertstate="firing", peer!=""}[180m]))
        eval_time: 180m
        exp_samples:
          - {labels: '{alertname="DuetJobsFailing", peer="three-among-few"}', value: 1}
          - {labels: '{alertname="DuetJobsFailing", peer="every-hourly-job"}', value: 1}
          - {labels: '{alertname="DuetJobsFailing", peer="among-refusals"}', value: 1}
          - {labels: '{alertname="DuetJobsFailing", peer="failing-across-restart"}', value: 1}
          - {labels: '{alertname="DuetPeerDown", peer="outage"}', value: 1}

  - name: a low pool whose refills then stop, beside an unused one
    interval: 1m
    input_series:
      - {series: 'duet_peer_up{instance="a", peer="bob"}', values: 1x90}
      - {series: 'duet_pool_available{instance="a", peer="bob", kind="ot-send"}', values: 10x69 200x20}
      - {series: 'duet_pool_low_mark{instance="a", peer="bob", kind="ot-send"}', values: 100x90}
      - {series: 'duet_pool_high_mark{instance="a", peer="bob", kind="ot-send"}', values: 200x90}
      - {series: 'duet_pool_generated_total{instance="a", peer="bob", kind="ot-send"}', values: 0+50x45 2250x23 2440x20}
      - {series: 'duet_pool_consumed_total{instance="a", peer="bob", kind="ot-send"}', values: 0+50x45 2250x45}
      - {series: 'duet_pool_available{instance="a", peer="bob", kind="fp-bits"}', values: 0x90}
      - {series: 'duet_pool_low_mark{instance="a", peer="bob", kind="fp-bits"}', values: 0x90}
      - {series: 'duet_pool_high_mark{instance="a", peer="bob", kind="fp-bits"}', values: 0x90}
      - {series: 'duet_pool_generated_total{instance="a", peer="bob", kind="fp-bits"}', values: 0x90}
      - {series: 'duet_pool_consumed_total{instance="a", peer="bob", kind="fp-bits"}', values: 0x90}
    alert_rule_test:
      - {alertname: DuetPoolLow, eval_time: 30m, exp_alerts: []}
      - alertname: DuetPoolLow
        eval_time: 31m
        exp_alerts:
          - exp_labels: {instance: a, peer: bob, kind: ot-send, severity: warning}
            exp_annotations:
              summary: The ot-send pool with bob stays low
              description: On a, jobs have kept the pool below its low mark for 30 minutes, though refills run.
              runbook: docs/runbook.md#duetpoollow
      - {alertname: DuetRefillStalled, eval_time: 59m, exp_alerts: []}
      - alertname: DuetRefillStalled
        eval_time: 60m
        exp_alerts:
          - exp_labels: {instance: a, peer: bob, kind: ot-send, severity: warning}
            exp_annotations:
              summary: The ot-send pool with bob does not refill
              description: On a, a refill has been due for 10 minutes and has added nothing, though the link is up.
              runbook: docs/runbook.md#duetrefillstalled
      - {alertname: DuetPoolLow, eval_time: 60m, exp_alerts: []}
      - {alertname: DuetRefillStalled, eval_time: 70m, exp_alerts: []}

  - name: which pools count
    interval: 1m
    input_series:
      - {series: 'duet_peer_up{peer="at-rest"}', values: 1x90}
      - {series: 'duet_pool_available{peer="at-rest"}', values: 101x90}
      - {series: 'duet_pool_low_mark{peer="at-rest"}', values: 100x90}
      - {series: 'duet_pool_high_mark{peer="at-rest"}', values: 200x90}
      - {series: 'duet_pool_generated_total{peer="at-rest"}', values: 500x90}
      - {series: 'duet_pool_consumed_total{peer="at-rest"}', values: 399x90}
      - {series: 'duet_peer_up{peer="full-at-equal-marks"}', values: 1x90}
      - {series: 'duet_pool_available{peer="full-at-equal-marks"}', values: 100x90}
      - {series: 'duet_pool_low_mark{peer="full-at-equal-marks"}', values: 100x90}
      - {series: 'duet_pool_high_mark{peer="full-at-equal-marks"}', values: 100x90}
      - {series: 'duet_pool_generated_total{peer="full-at-equal-marks"}', values: 100x90}
      - {series: 'duet_pool_consumed_total{peer="full-at-equal-marks"}', values: 0x90}
      - {series: 'duet_peer_up{peer="one-large-job"}', values: 1x90}
      - {series: 'duet_pool_available{peer="one-large-job"}', values: 200x19 0+20x9 200x60}
      - {series: 'duet_pool_low_mark{peer="one-large-job"}', values: 100x90}
      - {series: 'duet_pool_high_mark{peer="one-large-job"}', values: 200x90}
      - {series: 'duet_pool_generated_total{peer="one-large-job"}', values: 0x19 0+20x9 200x60}
      - {series: 'duet_pool_consumed_total{peer="one-large-job"}', values: 0x19 200x70}
      - {series: 'duet_peer_up{peer="slow-first-fill"}', values: 1x90}
      - {series: 'duet_pool_available{peer="slow-first-fill"}', values: 0+1x90}
      - {series: 'duet_pool_low_mark{peer="slow-first-fill"}', values: 100x90}
      - {series: 'duet_pool_high_mark{peer="slow-first-fill"}', values: 200x90}
      - {series: 'duet_pool_generated_total{peer="slow-first-fill"}', values: 0+1x90}
      - {series: 'duet_pool_consumed_total{peer="slow-first-fill"}', values: 0x90}
      - {series: 'duet_peer_up{peer="busy-and-keeping-up"}', values: 1x90}
      - {series: 'duet_pool_available{peer="busy-and-keeping-up"}', values: 150x90}
      - {series: 'duet_pool_low_mark{peer="busy-and-keeping-up"}', values: 100x90}
      - {series: 'duet_pool_high_mark{peer="busy-and-keeping-up"}', values: 200x90}
      - {series: 'duet_pool_generated_total{peer="busy-and-keeping-up"}', values: 0+900x90}
      - {series: 'duet_pool_consumed_total{peer="busy-and-keeping-up"}', values: 0+900x90}
      - {series: 'duet_peer_up{peer="touches-the-mark"}', values: 1x90}
      - {series: 'duet_pool_available{peer="touches-the-mark"}', values: 0x19 150 0x19 150 0x19 150 0x27}
      - {series: 'duet_pool_low_mark{peer="touches-the-mark"}', values: 100x90}
      - {series: 'duet_pool_high_mark{peer="touches-the-mark"}', values: 200x90}
      - {series: 'duet_pool_generated_total{peer="touches-the-mark"}', values: 0+50x90}
      - {series: 'duet_pool_consumed_total{peer="touches-the-mark"}', values: 0+50x90}
      - {series: 'duet_peer_up{peer="stuck-at-the-mark"}', values: 1x90}
      - {series: 'duet_pool_available{peer="stuck-at-the-mark"}', values: 100x90}
      - {series: 'duet_pool_low_mark{peer="stuck-at-the-mark"}', values: 100x90}
      - {series: 'duet_pool_high_mark{peer="stuck-at-the-mark"}', values: 200x90}
      - {series: 'duet_pool_generated_total{peer="stuck-at-the-mark"}', values: 500x90}
      - {series: 'duet_pool_consumed_total{peer="stuck-at-the-mark"}', values: 400x90}
      - {series: 'duet_peer_up{peer="empty-with-low-mark-0"}', values: 1x90}
      - {series: 'duet_pool_available{peer="empty-with-low-mark-0"}', values: 0x90}
      - {series: 'duet_pool_low_mark{peer="empty-with-low-mark-0"}', values: 0x90}
      - {series: 'duet_pool_high_mark{peer="empty-with-low-mark-0"}', values: 200x90}
      - {series: 'duet_pool_generated_total{peer="empty-with-low-mark-0"}', values: 500x90}
      - {series: 'duet_pool_consumed_total{peer="empty-with-low-mark-0"}', values: 500x90}
      - {series: 'duet_peer_up{peer="stuck-across-restart"}', values: 1x90}
      - {series: 'duet_pool_available{peer="stuck-across-restart"}', values: 10x90}
      - {series: 'duet_pool_low_mark{peer="stuck-across-restart"}', values: 100x90}
      - {series: 'duet_pool_high_mark{peer="stuck-across-restart"}', values: 200x90}
      - {series: 'duet_pool_generated_total{peer="stuck-across-restart"}', values: 500x7 0x7 stale}
      - {series: 'duet_pool_consumed_total{peer="stuck-across-restart"}', values: 0x90}
      - {series: 'duet_peer_up{peer="down"}', values: 1x25 0x65}
      - {series: 'duet_pool_available{peer="down"}', values: 10x90}
      - {series: 'duet_pool_low_mark{peer="down"}', values: 100x90}
      - {series: 'duet_pool_high_mark{peer="down"}', values: 200x90}
      - {series: 'duet_pool_generated_total{peer="down"}', values: 0+50x25 1250x65}
      - {series: 'duet_pool_consumed_total{peer="down"}', values: 0+50x25 1250x65}
      # The full disk of one daemon explains its own stalls, and no others.
      - {series: 'duet_peer_up{instance="b", peer="no-disk"}', values: 1x90}
      - {series: 'duet_pool_available{instance="b", peer="no-disk"}', values: 10x90}
      - {series: 'duet_pool_low_mark{instance="b", peer="no-disk"}', values: 100x90}
      - {series: 'duet_pool_high_mark{instance="b", peer="no-disk"}', values: 200x90}
      - {series: 'duet_pool_generated_total{instance="b", peer="no-disk"}', values: 0x90}
      - {series: 'duet_pool_consumed_total{instance="b", peer="no-disk"}', values: 0x90}
      - {series: 'duet_disk_free_bytes{instance="b"}', values: 4e8x90}
      - {series: 'duet_disk_reserve_bytes{instance="b"}', values: 5e8x90}
    promql_expr_test:
      - expr: group by (alertname, peer) (max_over_time(ALERTS{alertstate="firing", peer!=""}[90m]))
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="DuetPoolLow", peer="touches-the-mark"}', value: 1}
          - {labels: '{alertname="DuetRefillStalled", peer="stuck-at-the-mark"}', value: 1}
          - {labels: '{alertname="DuetRefillStalled", peer="empty-with-low-mark-0"}', value: 1}
          - {labels: '{alertname="DuetRefillStalled", peer="stuck-across-restart"}', value: 1}
          - {labels: '{alertname="DuetPeerDown", peer="down"}', value: 1}

  - name: a disk that fills
    interval: 1m
    input_series:
      - {series: 'duet_disk_free_bytes{instance="a"}', values: 6e8x89 419430400x29 9e10x120}
      - {series: 'duet_disk_reserve_bytes{instance="a"}', values: 5e8x240}
      - {series: 'duet_disk_size_bytes{instance="a"}', values: 1e11x240}
    alert_rule_test:
      - {alertname: DuetDiskFilling, eval_time: 59m, exp_alerts: []}
      - alertname: DuetDiskFilling
        eval_time: 60m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: The disk of Duet's state is filling
              description: On a, free space is near limits.free_disk, or will reach it within a day.
              runbook: docs/runbook.md#duetdiskfilling
      - {alertname: DuetDiskFull, eval_time: 94m, exp_alerts: []}
      - alertname: DuetDiskFull
        eval_time: 95m
        exp_alerts:
          - exp_labels: {instance: a, severity: critical}
            exp_annotations:
              summary: The disk of Duet's state is nearly full
              description: a has 400MiB free. Jobs fail once that is gone.
              runbook: docs/runbook.md#duetdiskfull
      - {alertname: DuetDiskFilling, eval_time: 95m, exp_alerts: []}
      - {alertname: DuetDiskFull, eval_time: 120m, exp_alerts: []}

  - name: which disks count
    interval: 1m
    input_series:
      - {series: 'duet_disk_free_bytes{instance="full-in-half-a-day"}', values: 15000000000-20000000x240}
      - {series: 'duet_disk_reserve_bytes{instance="full-in-half-a-day"}', values: 5e8x240}
      - {series: 'duet_disk_size_bytes{instance="full-in-half-a-day"}', values: 1e11x240}
      - {series: 'duet_disk_free_bytes{instance="full-in-a-week"}', values: 15000000000-1500000x240}
      - {series: 'duet_disk_reserve_bytes{instance="full-in-a-week"}', values: 5e8x240}
      - {series: 'duet_disk_size_bytes{instance="full-in-a-week"}', values: 1e11x240}
      - {series: 'duet_disk_free_bytes{instance="falling-but-mostly-free"}', values: 90000000000-100000000x240}
      - {series: 'duet_disk_reserve_bytes{instance="falling-but-mostly-free"}', values: 5e8x240}
      - {series: 'duet_disk_size_bytes{instance="falling-but-mostly-free"}', values: 1e11x240}
      - {series: 'duet_disk_free_bytes{instance="one-large-fill"}', values: 2e10x59 5e9x180}
      - {series: 'duet_disk_reserve_bytes{instance="one-large-fill"}', values: 5e8x240}
      - {series: 'duet_disk_size_bytes{instance="one-large-fill"}', values: 1e11x240}
      - {series: 'duet_disk_free_bytes{instance="small-and-steady"}', values: 1e9x240}
      - {series: 'duet_disk_reserve_bytes{instance="small-and-steady"}', values: 5e8x240}
      - {series: 'duet_disk_size_bytes{instance="small-and-steady"}', values: 4e9x240}
      - {series: 'duet_disk_free_bytes{instance="brief-dip"}', values: 9e10x59 1e8x2 9e10x177}
      - {series: 'duet_disk_reserve_bytes{instance="brief-dip"}', values: 5e8x240}
      - {series: 'duet_disk_size_bytes{instance="brief-dip"}', values: 1e11x240}
      - {series: 'duet_disk_free_bytes{instance="no-reserve"}', values: 1e7x240}
      - {series: 'duet_disk_reserve_bytes{instance="no-reserve"}', values: 0x240}
      - {series: 'duet_disk_size_bytes{instance="no-reserve"}', values: 1e11x240}
    promql_expr_test:
      - expr: group by (alertname, instance) (max_over_time(ALERTS{alertstate="firing", instance!=""}[240m]))
        eval_time: 240m
        exp_samples:
          - {labels: '{alertname="DuetDiskFilling", instance="full-in-half-a-day"}', value: 1}
          - {labels: '{alertname="DuetDiskFull", instance="no-reserve"}', value: 1}

  - name: certificates
    interval: 1m
    input_series:
      # The clock starts at 0, and 14 days are 1209600 seconds.
      - {series: 'duet_api_certificate_expiry_timestamp_seconds{instance="in-two-weeks"}', values: 1210200x60}
      - {series: 'duet_api_certificate_expiry_timestamp_seconds{instance="in-15-days"}', values: 1300000x60}
      - {series: 'duet_api_certificate_expiry_timestamp_seconds{instance="renewed"}', values: 86400x9 7776000x50}
      - {series: 'duet_api_certificate_expiry_timestamp_seconds{instance="renewed-late"}', values: 600x19 7776000x40}
    alert_rule_test:
      - {alertname: DuetCertificateExpiring, eval_time: 25m, exp_alerts: []}
      - alertname: DuetCertificateExpiring
        eval_time: 30m
        exp_alerts:
          - exp_labels: {instance: in-two-weeks, severity: warning}
            exp_annotations:
              summary: The certificate of Duet's API expires soon
              description: The certificate of in-two-weeks expires in 13d 23h 40m 0s.
              runbook: docs/runbook.md#duetcertificateexpiring
      - {alertname: DuetCertificateExpired, eval_time: 9m, exp_alerts: []}
      - alertname: DuetCertificateExpired
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: renewed-late, severity: critical}
            exp_annotations:
              summary: The certificate of Duet's API has expired
              description: Clients cannot make new connections to the API of renewed-late over TCP.
              runbook: docs/runbook.md#duetcertificateexpired
      - {alertname: DuetCertificateExpired, eval_time: 20m, exp_alerts: []}
    promql_expr_test:
      - expr: group by (alertname, instance) (max_over_time(ALERTS{alertstate="firing", instance!=""}[60m]))
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="DuetCertificateExpiring", instance="in-two-weeks"}', value: 1}
          - {labels: '{alertname="DuetCertificateExpired", instance="renewed-late"}', value: 1}
