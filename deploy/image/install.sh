#!/bin/sh
# install.sh SOURCE PREFIX: installs the program in PREFIX, with its kernel compiled.
set -eu
python -m venv "$2"
"$2/bin/pip" install --no-cache-dir --disable-pip-version-check "$1[fast,console]"
NUMBA_CACHE_DIR="$2/kernel" "$2/bin/python" "$1/deploy/image/compile_kernel.py"
install -m 755 "$1/deploy/image/entrypoint.sh" "$2/bin/entrypoint"
chmod -R a+rX "$2"
