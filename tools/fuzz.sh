#!/bin/sh
# fuzz.sh FOLDER NAME...: runs the fuzzers that are built in FOLDER, one by one, and prints a tally.
# Each goes on from its last corpus for FUZZ_SECONDS or, if FUZZ_RUNS is set, makes that many runs
# from its seeds alone, with fixed random numbers.
set -u

folder=$1
shift
passed=0 failed=0

# The seeds of NAME.seeds lie between lines of "%%". They may use printf's escapes.
write_seeds() {
    mkdir -p "$2"
    csplit --quiet --suppress-matched --prefix "$2/seed" "spec/fuzz/$1.seeds" '/^%%$/' '{*}'
    for seed in "$2"/seed*; do
        text=$(cat "$seed")
        printf %b "$text" >"$seed"
    done
    [ "$1" != cache_entry ] || cp "$folder/library.so" "$2"
}

for name; do
    if [ -n "$FUZZ_RUNS" ]; then
        corpus=$folder/seeded/$name extent="-seed=1 -runs=$FUZZ_RUNS -reload=0"
        rm -rf "$corpus"
    else
        corpus=$folder/corpus/$name extent=-max_total_time=$FUZZ_SECONDS
    fi
    write_seeds "$name" "$corpus"
    log=$corpus.log dictionary=spec/fuzz/$name.dict
    [ -f "$dictionary" ] || dictionary=
    if "$folder/$name" $extent ${dictionary:+-dict=$dictionary} -max_len=8192 -timeout=10 \
        -artifact_prefix="$folder/$name-" "$corpus" >"$log" 2>&1; then
        printf 'ok   %-16s %s\n' "$name" "$(sed -n 's/^Done //p' "$log")"
        passed=$((passed + 1))
    else
        echo "FAIL $name (in full: $log)"
        grep -v '^#[0-9]' "$log" | tail -n 40
        failed=$((failed + 1))
    fi
done

echo "$passed passed, $failed failed, 0 skipped"
[ "$failed" = 0 ]
