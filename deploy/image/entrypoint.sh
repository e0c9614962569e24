#!/bin/sh
set -eu
prefix=$(dirname "$0")/..
. "$prefix/bin/processor.sh"
# Numba will not even read a cache that it cannot write to, so it gets a copy.
{ mkdir -p "$NUMBA_CACHE_DIR" && cp -R "$prefix/kernel/." "$NUMBA_CACHE_DIR" && chmod -R u+w "$NUMBA_CACHE_DIR"; } ||
    echo "Cannot write to $NUMBA_CACHE_DIR, so the kernel is compiled at each start. Mount a tmpfs on /tmp." >&2
exec "$prefix/bin/sms-agent" "$@"
