#!/bin/sh
# secrets.sh [FILE]: makes Grafana's password and the console's and the check's tokens for Compose, unless FILE already has them.
set -eu
file=${1:-$(dirname "$0")/.env}
umask 077
touch "$file"
for name in GRAFANA_PASSWORD CONSOLE_TOKEN CHECK_TOKEN; do
    grep -q "^$name=" "$file" ||
        printf '\n%s=%s\n' "$name" "$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')" >>"$file"
done
echo "Grafana's password (user admin) and the tokens are in $file"
