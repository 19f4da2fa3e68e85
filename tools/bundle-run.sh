#!/bin/sh
# Runs the specs, the benchmarks or the demo from this bundle, wherever it lies.
set -eu

cd "$(dirname "$0")"
export LUA_PATH="./?.lua;$PWD/modules/?.lua;$PWD/modules/?/init.lua"
export LUA_CPATH="$PWD/modules/?.so"
export GPUOPS_TEST_LUA_CFLAGS="-I$PWD/include"
export GPUOPS_TEST_LUA_LIBS="$PWD/lib/liblua5.4.a -ldl -lm -Xlinker --disable-new-dtags -Xlinker -rpath=$PWD/lib"
[ ! -f mpi/environment ] || . mpi/environment

task=${1:-}
[ $# = 0 ] || shift
case $task in
spec) exec ./gpuops spec/runner/main.lua "$@" ;;
memcheck | racecheck)
    # Some specs provoke driver errors, some never start the driver, and a few fault on purpose.
    # It changes a child's failing exit status, keeps a child's terminal open, and cannot attach to
    # a stand-in for the driver. So the specs that are about processes or compilers are left out,
    # with those whose counts of kernels follow the clock.
    others='barriers|install|nvrtc|repl|help|command|runner|cache|compile_errors|hosts|bench|ranks'
    others="$others|safety|limits|killed|example_loops|fork|forbidding|interrupt"
    others="$others|architectures|toolkits|host_capture|long_arguments|damaged_binary|bench_programs"
    [ $# != 0 ] || set -- $(find spec -name '*_spec.lua' | grep -vE "/($others)_spec")
    export WRAPPER="compute-sanitizer --tool $task --target-processes all --error-exitcode 9 \
        --report-api-errors no --require-cuda-init no" EXCLUDE_TAGS=faults,statuses,stand_in,terminal,resident
    if [ "$task" = racecheck ]; then
        # One test races on purpose, and the tool does not survive a fork. Billions of accesses,
        # or NVIDIA's own kernels, take it too long.
        WRAPPER="$WRAPPER --kernel-name kns=gpuops" EXCLUDE_TAGS=$EXCLUDE_TAGS,races,forks,huge
    fi
    exec ./gpuops spec/runner/main.lua "$@"
    ;;
bench) exec ./gpuops bench/main.lua "$@" ;;
bench-examples) exec ./gpuops bench/examples.lua ;;
bench-frames) exec ./gpuops bench/frames/main.lua ./frames-host ;;
bench-ranks) exec ./gpuops bench/allreduce.lua . "${1:-2}" ;;
mpirun) exec mpirun "$@" ;;
demo) exec examples/demo/run.sh ./gpuops "${PYTHON:-python3}" ;;
*)
    echo "usage: $0 spec [file ...] | memcheck [file ...] | racecheck [file ...] | bench [option ...] [table | row ...] | bench-examples | bench-frames | bench-ranks [count] | mpirun ... | demo" >&2
    exit 1
    ;;
esac
