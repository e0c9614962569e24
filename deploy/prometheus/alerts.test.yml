# Run with: promtool test rules alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: SmsNoAgentReady fires when the last agent vanishes from discovery
    interval: 1m
    input_series:
      - {series: 'sms_ready{job="sms-agent", instance="a"}', values: 1 1 stale}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsNoAgentReady", alertstate="firing"}
        eval_time: 6m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsNoAgentReady", alertstate="firing", severity="critical"}'
            value: 1

  - name: SmsNoAgentReady fires when agents run but none is ready
    interval: 1m
    input_series:
      - {series: 'sms_ready{job="sms-agent", instance="a"}', values: 0x10}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsNoAgentReady", alertstate="firing"}
        eval_time: 6m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsNoAgentReady", alertstate="firing", severity="critical"}'
            value: 1

  - name: SmsNoAgentReady is quiet while one agent is ready
    interval: 1m
    input_series:
      - {series: 'sms_ready{job="sms-agent", instance="a"}', values: 0x10}
      - {series: 'sms_ready{job="sms-agent", instance="b"}', values: 1x10}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsNoAgentReady", alertstate="firing"}
        eval_time: 6m
        exp_samples: []

  - name: SmsAgentDown fires for the agent that is down
    interval: 1m
    input_series:
      - {series: 'up{job="sms-agent", instance="a"}', values: 1 0x10}
      - {series: 'up{job="sms-agent", instance="b"}', values: 1x10}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsAgentDown", alertstate="firing"}
        eval_time: 5m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsAgentDown", alertstate="firing", job="sms-agent", instance="a", severity="warning"}'
            value: 1

  - name: SmsAgentDown is quiet over a restart
    interval: 1m
    input_series:
      - {series: 'up{job="sms-agent", instance="a"}', values: 1 1 1 1 0 0 1}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsAgentDown", alertstate="firing"}
        eval_time: 5m
        exp_samples: []

  - name: SmsAgentStalled fires when messages wait and commits stop
    interval: 1m
    input_series:
      - {series: 'sms_consumer_lag{job="sms-agent", instance="a", topic="in", partition="0"}', values: 0+5x10}
      - {series: 'sms_commits_total{job="sms-agent", instance="a"}', values: 7x10}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsAgentStalled", alertstate="firing"}
        eval_time: 6m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsAgentStalled", alertstate="firing", job="sms-agent", instance="a", severity="critical"}'
            value: 1

  - name: SmsAgentStalled is quiet when idle
    interval: 1m
    input_series:
      - {series: 'sms_consumer_lag{job="sms-agent", instance="a", topic="in", partition="0"}', values: 0x10}
      - {series: 'sms_commits_total{job="sms-agent", instance="a"}', values: 7x10}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsAgentStalled", alertstate="firing"}
        eval_time: 6m
        exp_samples: []

  - name: SmsAgentStalled is quiet when busy
    interval: 1m
    input_series:
      - {series: 'sms_consumer_lag{job="sms-agent", instance="a", topic="in", partition="0"}', values: 500x10}
      - {series: 'sms_commits_total{job="sms-agent", instance="a"}', values: 0+60x10}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsAgentStalled", alertstate="firing"}
        eval_time: 6m
        exp_samples: []

  - name: SmsLagGrowing fires on the sum over agents
    interval: 1m
    input_series:
      - {series: 'sms_consumer_lag{job="sms-agent", instance="a", topic="in", partition="0"}', values: 0+100x30}
      - {series: 'sms_consumer_lag{job="sms-agent", instance="b", topic="in", partition="1"}', values: 0+100x30}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsLagGrowing", alertstate="firing"}
        eval_time: 18m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsLagGrowing", alertstate="firing", job="sms-agent", severity="critical"}'
            value: 1

  - name: SmsLagGrowing is quiet while a backlog drains
    interval: 1m
    input_series:
      - {series: 'sms_consumer_lag{job="sms-agent", instance="a", topic="in", partition="0"}', values: 900000-10000x30}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsLagGrowing", alertstate="firing"}
        eval_time: 18m
        exp_samples: []

  - name: SmsLagGrowing is quiet when two agents report one small lag
    interval: 1m
    input_series:
      - {series: 'sms_consumer_lag{job="sms-agent", instance="a", topic="in", partition="0"}', values: 600+10x30}
      - {series: 'sms_consumer_lag{job="sms-agent", instance="b", topic="in", partition="0"}', values: 600+10x30}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsLagGrowing", alertstate="firing"}
        eval_time: 18m
        exp_samples: []

  - name: SmsDeadLetters fires on a single one
    interval: 1m
    input_series:
      - {series: 'sms_dead_letters_total{job="sms-agent", instance="a", cause="not_json"}', values: 0 0 0 1x5}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsDeadLetters", alertstate="firing"}
        eval_time: 5m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsDeadLetters", alertstate="firing", job="sms-agent", cause="not_json", severity="warning"}'
            value: 1

  - name: SmsDeadLetters is quiet about old ones
    interval: 1m
    input_series:
      - {series: 'sms_dead_letters_total{job="sms-agent", instance="a", cause="not_json"}', values: 0 9x30}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsDeadLetters", alertstate="firing"}
        eval_time: 20m
        exp_samples: []

  - name: SmsBlockedShareJump fires when 5% becomes 30%
    interval: 1m
    input_series:
      - {series: 'sms_verdicts_total{job="sms-agent", instance="a", verdict="ham"}', values: 0+95x120 11470+70x30}
      - {series: 'sms_verdicts_total{job="sms-agent", instance="a", verdict="spam"}', values: 0+5x120 630+30x30}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsBlockedShareJump", alertstate="firing"}
        eval_time: 140m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsBlockedShareJump", alertstate="firing", job="sms-agent", severity="warning"}'
            value: 1

  - name: SmsBlockedShareJump is quiet at a high, steady share
    interval: 1m
    input_series:
      - {series: 'sms_verdicts_total{job="sms-agent", instance="a", verdict="ham"}', values: 0+60x150}
      - {series: 'sms_verdicts_total{job="sms-agent", instance="a", verdict="spam"}', values: 0+40x150}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsBlockedShareJump", alertstate="firing"}
        eval_time: 140m
        exp_samples: []

  - name: SmsBlockedShareJump is quiet on a handful of messages
    interval: 1m
    input_series:
      - {series: 'sms_verdicts_total{job="sms-agent", instance="a", verdict="ham"}', values: 0+5x150}
      - {series: 'sms_verdicts_total{job="sms-agent", instance="a", verdict="spam"}', values: 0x120 2+2x30}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsBlockedShareJump", alertstate="firing"}
        eval_time: 140m
        exp_samples: []

  - name: SmsFalseBlocksRising fires on a burst after a calm day
    interval: 1m
    input_series:
      - {series: 'sms_labels_total{job="sms-agent", instance="a", label="ham", said="spam"}', values: 0x1500 1+1x20}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsFalseBlocksRising", alertstate="firing"}
        eval_time: 1515m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsFalseBlocksRising", alertstate="firing", job="sms-agent", severity="warning"}'
            value: 1

  - name: SmsFalseBlocksRising fires on the first day, with no history
    interval: 1m
    input_series:
      - {series: 'sms_labels_total{job="sms-agent", instance="a", label="ham", said="spam"}', values: 0+1x20}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsFalseBlocksRising", alertstate="firing"}
        eval_time: 15m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsFalseBlocksRising", alertstate="firing", job="sms-agent", severity="warning"}'
            value: 1

  - name: SmsFalseBlocksRising is quiet at the usual rate
    interval: 1m
    input_series:
      - {series: 'sms_labels_total{job="sms-agent", instance="a", label="ham", said="spam"}', values: 0+1x1520}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsFalseBlocksRising", alertstate="firing"}
        eval_time: 1515m
        exp_samples: []

  - name: SmsFalseBlocksRising is quiet on two reports
    interval: 1m
    input_series:
      - {series: 'sms_labels_total{job="sms-agent", instance="a", label="ham", said="spam"}', values: 0x1500 2x20}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsFalseBlocksRising", alertstate="firing"}
        eval_time: 1515m
        exp_samples: []

  - name: SmsFeedbackStalled fires when one label waits for minutes
    interval: 1m
    input_series:
      - {series: 'sms_feedback_lag{job="sms-agent", instance="a"}', values: 0 1x15}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsFeedbackStalled", alertstate="firing"}
        eval_time: 10m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsFeedbackStalled", alertstate="firing", job="sms-agent", instance="a", severity="warning"}'
            value: 1

  - name: SmsFeedbackStalled is quiet while a replay advances
    interval: 1m
    input_series:
      - {series: 'sms_feedback_lag{job="sms-agent", instance="a"}', values: 900000-50000x15}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsFeedbackStalled", alertstate="firing"}
        eval_time: 10m
        exp_samples: []

  - name: SmsModelsDiverged fires on different labels
    interval: 1m
    input_series:
      - {series: 'sms_model_info{job="sms-agent", instance="a", model="m", base="x"}', values: 1x20}
      - {series: 'sms_model_info{job="sms-agent", instance="b", model="n", base="x"}', values: 1x20}
      - {series: 'sms_ready{job="sms-agent", instance="a"}', values: 1x20}
      - {series: 'sms_ready{job="sms-agent", instance="b"}', values: 1x20}
      - {series: 'sms_labels_total{job="sms-agent", instance="a"}', values: 5x20}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsModelsDiverged", alertstate="firing"}
        eval_time: 10m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsModelsDiverged", alertstate="firing", job="sms-agent", severity="warning"}'
            value: 1

  - name: SmsModelsDiverged fires on different bases while labels flow
    interval: 1m
    input_series:
      - {series: 'sms_model_info{job="sms-agent", instance="a", model="m", base="x"}', values: 1x20}
      - {series: 'sms_model_info{job="sms-agent", instance="b", model="n", base="y"}', values: 1x20}
      - {series: 'sms_ready{job="sms-agent", instance="a"}', values: 1x20}
      - {series: 'sms_ready{job="sms-agent", instance="b"}', values: 1x20}
      - {series: 'sms_labels_total{job="sms-agent", instance="a"}', values: 0+9x20}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsModelsDiverged", alertstate="firing"}
        eval_time: 10m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsModelsDiverged", alertstate="firing", job="sms-agent", severity="warning"}'
            value: 1

  - name: SmsModelsDiverged is quiet when they agree
    interval: 1m
    input_series:
      - {series: 'sms_model_info{job="sms-agent", instance="a", model="m", base="x"}', values: 1x20}
      - {series: 'sms_model_info{job="sms-agent", instance="b", model="m", base="x"}', values: 1x20}
      - {series: 'sms_ready{job="sms-agent", instance="a"}', values: 1x20}
      - {series: 'sms_ready{job="sms-agent", instance="b"}', values: 1x20}
      - {series: 'sms_labels_total{job="sms-agent", instance="a"}', values: 5x20}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsModelsDiverged", alertstate="firing"}
        eval_time: 10m
        exp_samples: []

  - name: SmsModelsDiverged is quiet when labels arrive between scrapes
    interval: 1m
    input_series:
      - {series: 'sms_model_info{job="sms-agent", instance="a", model="m", base="x"}', values: 1x20}
      - {series: 'sms_model_info{job="sms-agent", instance="b", model="n", base="x"}', values: 1x20}
      - {series: 'sms_ready{job="sms-agent", instance="a"}', values: 1x20}
      - {series: 'sms_ready{job="sms-agent", instance="b"}', values: 1x20}
      - {series: 'sms_labels_total{job="sms-agent", instance="a"}', values: 0+9x20}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsModelsDiverged", alertstate="firing"}
        eval_time: 10m
        exp_samples: []

  - name: SmsModelsDiverged is quiet about an agent that is catching up
    interval: 1m
    input_series:
      - {series: 'sms_model_info{job="sms-agent", instance="a", model="m", base="x"}', values: 1x20}
      - {series: 'sms_model_info{job="sms-agent", instance="b", model="n", base="x"}', values: 1x20}
      - {series: 'sms_ready{job="sms-agent", instance="a"}', values: 1x20}
      - {series: 'sms_ready{job="sms-agent", instance="b"}', values: 0x20}
      - {series: 'sms_labels_total{job="sms-agent", instance="a"}', values: 5x20}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsModelsDiverged", alertstate="firing"}
        eval_time: 10m
        exp_samples: []

  - name: SmsModelUntrained fires for the untrained agent
    interval: 1m
    input_series:
      - {series: 'sms_model_trained{job="sms-agent", instance="a"}', values: 0x9}
      - {series: 'sms_ready{job="sms-agent", instance="a"}', values: 1x9}
      - {series: 'sms_model_trained{job="sms-agent", instance="b"}', values: 1x9}
      - {series: 'sms_ready{job="sms-agent", instance="b"}', values: 1x9}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsModelUntrained", alertstate="firing"}
        eval_time: 5m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsModelUntrained", alertstate="firing", job="sms-agent", instance="a", severity="warning"}'
            value: 1

  - name: SmsModelUntrained is quiet while an agent starts
    interval: 1m
    input_series:
      - {series: 'sms_model_trained{job="sms-agent", instance="a"}', values: 0x9}
      - {series: 'sms_ready{job="sms-agent", instance="a"}', values: 0x9}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsModelUntrained", alertstate="firing"}
        eval_time: 5m
        exp_samples: []

  - name: SmsLabelsExpired fires on any loss
    interval: 1m
    input_series:
      - {series: 'sms_feedback_expired_offsets{job="sms-agent", instance="a"}', values: 12x5}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsLabelsExpired", alertstate="firing"}
        eval_time: 2m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsLabelsExpired", alertstate="firing", job="sms-agent", instance="a", severity="warning"}'
            value: 1

  - name: SmsLabelsExpired is quiet without one
    interval: 1m
    input_series:
      - {series: 'sms_feedback_expired_offsets{job="sms-agent", instance="a"}', values: 0x5}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsLabelsExpired", alertstate="firing"}
        eval_time: 2m
        exp_samples: []

  - name: SmsInboundExpired fires for a loss found before the first scrape
    interval: 1m
    input_series:
      - {series: 'sms_inbound_expired_offsets_total{job="sms-agent", instance="a"}', values: 500x70}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsInboundExpired", alertstate="firing"}
        eval_time: 2m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsInboundExpired", alertstate="firing", job="sms-agent", instance="a", severity="critical"}'
            value: 1

  - name: SmsInboundExpired is quiet an hour later
    interval: 1m
    input_series:
      - {series: 'sms_inbound_expired_offsets_total{job="sms-agent", instance="a"}', values: 500x70}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsInboundExpired", alertstate="firing"}
        eval_time: 65m
        exp_samples: []

  - name: SmsTopicUnusable names a deleted topic
    interval: 1m
    input_series:
      - {series: 'sms_hazard{job="sms-agent", instance="a", kind="topic_missing", topic="sms.feedback"}', values: 1x5}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsTopicUnusable", alertstate="firing"}
        eval_time: 4m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsTopicUnusable", alertstate="firing", job="sms-agent", kind="topic_missing", topic="sms.feedback", severity="critical"}'
            value: 1

  - name: SmsTopicUnusable is quiet over a failover
    interval: 1m
    input_series:
      - {series: 'sms_hazard{job="sms-agent", instance="a", kind="no_leader", topic="sms.inbound"}', values: 1 stale}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsTopicUnusable", alertstate="firing"}
        eval_time: 4m
        exp_samples: []

  - name: SmsLabelsAtRisk fires at once for a compacted topic
    interval: 1m
    input_series:
      - {series: 'sms_hazard{job="sms-agent", instance="a", kind="labels_compacted", topic="sms.feedback"}', values: 1x5}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsLabelsAtRisk", alertstate="firing"}
        eval_time: 1m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsLabelsAtRisk", alertstate="firing", job="sms-agent", kind="labels_compacted", topic="sms.feedback", severity="warning"}'
            value: 1

  - name: SmsLabelsAtRisk is quiet about other hazards
    interval: 1m
    input_series:
      - {series: 'sms_hazard{job="sms-agent", instance="a", kind="no_leader", topic="sms.feedback"}', values: 1x5}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsLabelsAtRisk", alertstate="firing"}
        eval_time: 4m
        exp_samples: []

  - name: SmsTrafficNotShared fires when it lasts
    interval: 1m
    input_series:
      - {series: 'sms_hazard{job="sms-agent", instance="a", kind="traffic_not_shared", topic="sms.traffic"}', values: 1x15}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsTrafficNotShared", alertstate="firing"}
        eval_time: 12m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsTrafficNotShared", alertstate="firing", job="sms-agent", topic="sms.traffic", severity="warning"}'
            value: 1

  - name: SmsTrafficNotShared is quiet when it passes
    interval: 1m
    input_series:
      - {series: 'sms_hazard{job="sms-agent", instance="a", kind="traffic_not_shared", topic="sms.traffic"}', values: 1 1 1 stale}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsTrafficNotShared", alertstate="firing"}
        eval_time: 12m
        exp_samples: []

  - name: SmsNotMonitored fires when it lasts
    interval: 1m
    input_series:
      - {series: 'sms_hazard{job="sms-agent", instance="a", kind="not_monitored", topic=""}', values: 1x10}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsNotMonitored", alertstate="firing"}
        eval_time: 7m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsNotMonitored", alertstate="firing", job="sms-agent", instance="a", severity="warning"}'
            value: 1

  - name: SmsNotMonitored is quiet over a failover
    interval: 1m
    input_series:
      - {series: 'sms_hazard{job="sms-agent", instance="a", kind="not_monitored", topic=""}', values: 1 stale}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsNotMonitored", alertstate="firing"}
        eval_time: 7m
        exp_samples: []

  - name: SmsReloadRefused fires on a refusal
    interval: 1m
    input_series:
      - {series: 'sms_reloads_total{job="sms-agent", instance="a", file="rules", result="refused"}', values: 0 0 1x5}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsReloadRefused", alertstate="firing"}
        eval_time: 4m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsReloadRefused", alertstate="firing", job="sms-agent", file="rules", severity="warning"}'
            value: 1

  - name: SmsReloadRefused is quiet on a good reload
    interval: 1m
    input_series:
      - {series: 'sms_reloads_total{job="sms-agent", instance="a", file="rules", result="loaded"}', values: 0 0 1x5}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsReloadRefused", alertstate="firing"}
        eval_time: 4m
        exp_samples: []

  - name: SmsIncident fires while it lasts
    interval: 1m
    input_series:
      - {series: 'sms_open_incidents{job="sms-agent", instance="a"}', values: 1x30}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsIncident", alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsIncident", alertstate="firing", job="sms-agent", severity="warning"}'
            value: 1

  - name: SmsIncident is quiet otherwise
    interval: 1m
    input_series:
      - {series: 'sms_open_incidents{job="sms-agent", instance="a"}', values: 0x30}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsIncident", alertstate="firing"}
        eval_time: 20m
        exp_samples: []

  - name: SmsLimitBlocking fires while it lasts
    interval: 1m
    input_series:
      - {series: 'sms_verdicts_total{job="sms-agent", instance="a", verdict="spam", reason="limit"}', values: 0+10x30}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsLimitBlocking", alertstate="firing"}
        eval_time: 20m
        exp_samples:
          - labels: 'ALERTS{alertname="SmsLimitBlocking", alertstate="firing", job="sms-agent", severity="warning"}'
            value: 1

  - name: SmsLimitBlocking is quiet otherwise
    interval: 1m
    input_series:
      - {series: 'sms_verdicts_total{job="sms-agent", instance="a", verdict="spam", reason="limit"}', values: 0 10x30}
    promql_expr_test:
      - expr: ALERTS{alertname="SmsLimitBlocking", alertstate="firing"}
        eval_time: 20m
        exp_samples: []
