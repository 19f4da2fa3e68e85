// What a scan has combined so far. It may be nothing, so that the neutral value is never combined.
#ifndef GPUOPS_PREFIX_CUH
#define GPUOPS_PREFIX_CUH

#include "gpuops/lanes.cuh"

namespace gpuops {

template <class T> struct Prefix {
    T value; // the neutral one, unless it exists
    bool exists;

    template <class Reducer> GPUOPS_INLINE T before(const Reducer &reducer, T next) const {
        return exists ? reducer.combine(value, next) : next;
    }

    template <class Reducer> GPUOPS_INLINE void extend(const Reducer &reducer, T next) {
        value = before(reducer, next);
        exists = true;
    }
};

} // namespace gpuops

#endif
