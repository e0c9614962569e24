#!/bin/sh
# Brings the Compose stack up under a name and on ports of its own, checks it, and removes it. Needs Docker and curl.
set -eu
cd "$(dirname "$0")"
work=$(mktemp -d)
sh secrets.sh "$work/env" >/dev/null
. "$work/env"
export GRAFANA_PASSWORD CONSOLE_TOKEN CHECK_TOKEN
export KAFKA_PORT=39092 CHECK_PORT=38081 CONSOLE_PORT=38080 PROMETHEUS_PORT=39090 GRAFANA_PORT=33000
console=http://127.0.0.1:$CONSOLE_PORT
grafana=http://127.0.0.1:$GRAFANA_PORT

compose() { docker compose --project-name sms-filter-smoke --file compose.yaml "$@"; }

finish() {
    [ $? -eq 0 ] || compose logs --tail 30 || true
    rm -rf "$work"
    compose down --volumes
}
trap finish EXIT
trap 'exit 130' INT TERM

# expect WHAT PATTERN CURL_ARGUMENTS...
expect() {
    what=$1 pattern=$2
    shift 2
    for _ in $(seq 60); do
        if curl --silent --max-time 10 "$@" | grep -Eq "$pattern"; then
            echo "ok: $what"
            return
        fi
        sleep 2
    done
    echo "FAILED: $what" >&2
    return 1
}

compose build agent
compose up --detach --wait --scale agent=2
compose exec -T agent sms-agent send "See you at the station at six"

expect "the message got the verdict ham" '"verdict": ?"ham"' "$console/api/live" \
    --header "Authorization: Bearer $CONSOLE_TOKEN" --header "Content-Type: application/json" \
    --data '{"search": "station at six"}'
expect "Grafana has the dashboard" '"title": ?"SMS filter"' \
    --user "admin:$GRAFANA_PASSWORD" "$grafana/api/dashboards/uid/sms-filter"
expect "Grafana's data source sees two agents and one verdict" '"value":' \
    --user "admin:$GRAFANA_PASSWORD" --get "$grafana/api/datasources/proxy/uid/prometheus/api/v1/query" \
    --data-urlencode 'query=sum(sms_ready) == 2 and sum(sms_verdicts_total) == 1'
