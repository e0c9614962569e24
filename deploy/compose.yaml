# The whole stack on one machine. See docs/deployment.md.
name: sms-filter

x-program: &program
  image: sms-filter-agent:0.1.0
  pull_policy: never # it is built here, by the agent service
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  depends_on:
    kafka: {condition: service_healthy}

x-probe: &probe
  interval: 5s
  timeout: 5s
  retries: 6
  start_period: 60s

services:
  kafka:
    image: apache/kafka:3.9.1
    restart: unless-stopped
    ports: ["127.0.0.1:${KAFKA_PORT:-9092}:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:${KAFKA_PORT:-9092}
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # A feedback topic that the broker made by itself would expire its labels.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    healthcheck:
      <<: *probe
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 10s
      timeout: 20s

  agent:
    <<: *program
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [run]
    environment:
      SMS_AGENT_BOOTSTRAP_SERVERS: kafka:19092
      SMS_AGENT_METRICS_HOST: 0.0.0.0
      SMS_AGENT_METRICS_PORT: 9464
      SMS_AGENT_STATE_DIR: /state
    volumes: [/state] # unnamed, so that each replica has its own
    stop_grace_period: 30s
    deploy: {replicas: 2}
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:9464/readyz')"]

  console:
    <<: *program
    command: [console]
    environment:
      SMS_AGENT_BOOTSTRAP_SERVERS: kafka:19092
      SMS_AGENT_HOST: 0.0.0.0
      SMS_AGENT_TOKEN: ${CONSOLE_TOKEN:?run deploy/secrets.sh first}
    ports: ["127.0.0.1:${CONSOLE_PORT:-8080}:8080"]
    depends_on:
      agent: {condition: service_healthy}
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8080/healthz')"]

  check:
    <<: *program
    command: [serve]
    environment:
      SMS_AGENT_BOOTSTRAP_SERVERS: kafka:19092
      SMS_AGENT_HOST: 0.0.0.0
      SMS_AGENT_ALLOWED_HOST: check
      SMS_AGENT_TOKEN: ${CHECK_TOKEN:?run deploy/secrets.sh first}
    ports: ["127.0.0.1:${CHECK_PORT:-8081}:8081"]
    depends_on:
      agent: {condition: service_healthy}
    healthcheck:
      <<: *probe
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8081/readyz')"]

  traffic:
    <<: *program
    profiles: [demo]
    command: [demo, --send-to, "kafka:19092", --stay, --rate, "50"]
    depends_on:
      agent: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/secrets.sh first}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/sms-filter.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  kafka:
  prometheus:
  grafana:
