#!/bin/sh
# Runs the linters, each build's specs and the fuzzers, whichever of them fail, and adds up their tallies.
set -u

log=$(mktemp)
trap 'rm -f "$log"' EXIT
passed=0 failed=0 skipped=0

# stage TITLE MAKE-ARGUMENTS...: one that stops before its tally counts as a failure.
stage() {
    echo "== $1"
    shift
    ${MAKE:-make} --silent --no-print-directory "$@" | tee "$log"
    tally=$(tail -n 1 "$log" | sed -nE 's/^([0-9]+) passed, ([0-9]+) failed, ([0-9]+) skipped$/\1 \2 \3/p')
    set -- ${tally:-0 1 0}
    passed=$((passed + $1)) failed=$((failed + $2)) skipped=$((skipped + $3))
}

stage "Linters" lint
stage "Specs" -j "$JOBS" spec
stage "Specs on a Lua that checks its C API" -j "$JOBS" spec-apicheck
stage "Core specs on Lua 5.5" -j "$JOBS" spec-lua55
stage "Specs under ASan and UBSan" -j "$JOBS" spec SANITIZE=address,undefined \
    SPECS="$(xargs < spec/runner/sanitized.txt)"
stage "Fuzzers, briefly" fuzz FUZZ_RUNS=10000

echo "== Total"
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" = 0 ]
