#!/bin/sh
# A compiler for CXX that first takes the barrier out of one line of an embedded header:
#   without_barrier.sh HEADER LINE COMPILER ARGUMENT...
set -eu
header=$1 line=$2
shift 2
for argument; do
    case $argument in
    */kernel.cpp) sed -i "${line}s/__syncthreads()//" "${argument%/*}/gpuops/$header" ;;
    esac
done
exec "$@"
