#!/bin/sh
# Runs every linter and prints a tally. The Makefile sets the variables that this reads.
set -u

passed=0 failed=0 skipped=0

# check NAME COMMAND...: shows the command's output only if it fails.
check() {
    name=$1
    shift
    if output=$("$@" 2>&1); then
        echo "ok   $name"
        passed=$((passed + 1))
    else
        printf 'FAIL %s\n%s\n' "$name" "$output" | grep -v ' warnings* generated\.$'
        failed=$((failed + 1))
    fi
}

# Nearly all of the time goes on following paths, so the analyzer gets a ninth of its usual budget.
tidy() {
    printf '%s\n' $C_SOURCES | xargs -P "$JOBS" -I FILE clang-tidy --quiet FILE -- $SOURCE_FLAGS \
        -Xclang -analyzer-config -Xclang max-nodes=25000
}

check clang-format clang-format --dry-run --Werror $FORMATTED
check clang-tidy tidy
check luacheck luacheck --quiet --no-color .
if [ -x "$LANGUAGE_SERVER" ]; then
    check lua-language-server "$LANGUAGE_SERVER" --check . --checklevel Warning \
        --configpath "$PWD/.luarc.json" --logpath "$BUILD/language-server-log"
else
    echo "skip lua-language-server (it is fetched with micromamba, which is not installed)"
    skipped=1
fi

echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" = 0 ]
