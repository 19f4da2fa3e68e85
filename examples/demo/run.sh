#!/bin/sh
# run.sh GPUOPS PYTHON: NumPy writes a file, gpuops works on it, and NumPy checks the result.
set -eu

here=$(dirname "$0")
data=$(mktemp -d)
trap 'rm -rf "$data"' EXIT

"$2" "$here/write_signals.py" "$data/signals.npy"
"$1" "$here/limiter.lua" "$data/signals.npy" "$data/limited.npy"
"$2" "$here/confirm.py" "$data/signals.npy" "$data/limited.npy"
