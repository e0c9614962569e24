# One job is one group of agents. Every alert has an entry in docs/monitoring.md and cases in alerts.test.yml.
groups:
  - name: sms-filter
    rules:
      # During a rebalance two agents may both report a partition.
      - record: job:sms_consumer_lag:sum
        expr: sum by (job) (max by (job, topic, partition) (sms_consumer_lag))

      - alert: SmsNoAgentReady
        expr: absent(sms_ready{job="sms-agent"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No agent is ready, so no message is being delivered.
          runbook: docs/monitoring.md#smsnoagentready

      - alert: SmsAgentDown
        expr: up{job="sms-agent"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: An agent does not answer scrapes.
          runbook: docs/monitoring.md#smsagentdown

      - alert: SmsAgentStalled
        expr: >
          sum by (job, instance) (sms_consumer_lag) > 0
          and on (job, instance) increase(sms_commits_total[2m]) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: An agent has messages waiting and commits none.
          runbook: docs/monitoring.md#smsagentstalled

      - alert: SmsLagGrowing
        expr: job:sms_consumer_lag:sum > 1000 and delta(job:sms_consumer_lag:sum[5m]) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Messages arrive faster than the agents decide on them.
          runbook: docs/monitoring.md#smslaggrowing

      - alert: SmsDeadLetters
        expr: sum by (job, cause) (increase(sms_dead_letters_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Records could not be read, and got no verdict.
          runbook: docs/monitoring.md#smsdeadletters

      - alert: SmsBlockedShareJump
        expr: >
          sum by (job) (rate(sms_verdicts_total{verdict="spam"}[10m]))
            / sum by (job) (rate(sms_verdicts_total[10m]))
          > 0.05 + 1.5 * sum by (job) (rate(sms_verdicts_total{verdict="spam"}[6h] offset 30m))
            / sum by (job) (rate(sms_verdicts_total[6h] offset 30m))
          and sum by (job) (increase(sms_verdicts_total[10m])) >= 200
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Far more of the traffic is blocked than in the hours before.
          runbook: docs/monitoring.md#smsblockedsharejump

      - alert: SmsFalseBlocksRising
        expr: >
          sum by (job) (increase(sms_labels_total{label="ham", said="spam"}[1h])) >= 5
          unless sum by (job) (increase(sms_labels_total{label="ham", said="spam"}[1h]))
            <= 3 * sum by (job) (increase(sms_labels_total{label="ham", said="spam"}[1d] offset 1h)) / 24
        labels: {severity: warning}
        annotations:
          summary: More blocked messages are being reported as ham than usual.
          runbook: docs/monitoring.md#smsfalseblocksrising

      - alert: SmsFeedbackStalled
        expr: min_over_time(sms_feedback_lag[3m]) > 0 and sms_feedback_lag >= sms_feedback_lag offset 3m
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: An agent has labels waiting and is not catching up.
          runbook: docs/monitoring.md#smsfeedbackstalled

      # Agents are scraped at different moments, so while labels flow only their base models can be compared.
      - alert: SmsModelsDiverged
        expr: >
          count by (job) (count by (job, base) (sms_model_info and on (job, instance) sms_ready == 1)) > 1
          or (
            count by (job) (count by (job, model) (sms_model_info and on (job, instance) sms_ready == 1)) > 1
            unless sum by (job) (increase(sms_labels_total[2m])) > 0
          )
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The agents hold different models, so a verdict depends on which of them gives it.
          runbook: docs/monitoring.md#smsmodelsdiverged

      - alert: SmsModelUntrained
        expr: sms_model_trained == 0 and sms_ready == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: An agent's model knows too little to block anything.
          runbook: docs/monitoring.md#smsmodeluntrained

      - alert: SmsLabelsExpired
        expr: sms_feedback_expired_offsets > 0
        labels: {severity: warning}
        annotations:
          summary: Labels were deleted from the feedback topic before an agent read them.
          runbook: docs/monitoring.md#smslabelsexpired

      # Not increase(): an agent finds the loss as it starts, before its first scrape.
      - alert: SmsInboundExpired
        expr: >
          sms_inbound_expired_offsets_total > 0
          unless sms_inbound_expired_offsets_total == sms_inbound_expired_offsets_total offset 1h
        labels: {severity: critical}
        annotations:
          summary: Inbound records were deleted before any agent read them.
          runbook: docs/monitoring.md#smsinboundexpired

      - alert: SmsTopicUnusable
        expr: max by (job, kind, topic) (sms_hazard{kind=~"topic_missing|no_leader|open_transaction"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The agents cannot use all of {{ $labels.topic }}: {{ $labels.kind }}."
          runbook: docs/monitoring.md#smstopicunusable

      - alert: SmsLabelsAtRisk
        expr: max by (job, kind, topic) (sms_hazard{kind=~"labels_.+"})
        labels: {severity: warning}
        annotations:
          summary: "The labels in {{ $labels.topic }} are at risk: {{ $labels.kind }}."
          runbook: docs/monitoring.md#smslabelsatrisk

      - alert: SmsTrafficNotShared
        expr: max by (job, topic) (sms_hazard{kind="traffic_not_shared"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: An agent knows only the traffic that it has seen itself.
          runbook: docs/monitoring.md#smstrafficnotshared

      - alert: SmsNotMonitored
        expr: max by (job, instance) (sms_hazard{kind="not_monitored"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An agent cannot measure its lag or look for hazards.
          runbook: docs/monitoring.md#smsnotmonitored

      - alert: SmsReloadRefused
        expr: sum by (job, file) (increase(sms_reloads_total{result="refused"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A changed file was refused, and the old one is still in force.
          runbook: docs/monitoring.md#smsreloadrefused

      - alert: SmsIncident
        expr: max by (job) (sms_open_incidents) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A flood, code pumping or a hijacked account has been noticed.
          runbook: docs/monitoring.md#smsincident

      - alert: SmsLimitBlocking
        expr: sum by (job) (rate(sms_verdicts_total{verdict="spam", reason="limit"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A limit has been blocking messages for 15 minutes.
          runbook: docs/monitoring.md#smslimitblocking
