apiVersion: 1
providers:
  - name: sms-filter
    type: file
    options:
      path: /etc/grafana/dashboards
