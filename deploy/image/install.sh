#!/bin/sh
# install.sh SOURCE PREFIX: installs the program in PREFIX, with its kernel compiled.
set -eu
image=$1/deploy/image
python -m venv "$2"
"$2/bin/pip" install --no-cache-dir --disable-pip-version-check "$1[fast,console,oauth,msk]"

export NUMBA_CACHE_DIR="$2/kernel"
NUMBA_CPU_NAME=generic "$2/bin/python" "$image/compile_kernel.py"
. "$image/processor.sh"
"$2/bin/python" "$image/compile_kernel.py"

cp "$image/processor.sh" "$2/bin/"
install -m 755 "$image/entrypoint.sh" "$2/bin/entrypoint"
chmod -R a+rX "$2"
