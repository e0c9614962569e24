global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: sms-agent
    # Compose gives the service's name one address for each replica.
    dns_sd_configs:
      - names: [agent]
        type: A
        port: 9464
        refresh_interval: 5s
  - job_name: sms-check
    static_configs:
      - targets: ["check:8081"]
