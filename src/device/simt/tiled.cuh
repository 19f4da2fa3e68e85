// Elementwise work on a GPU when operands disagree on the fast axis. A block takes a square tile.
// Each operand is read along its own fast axis, and those read across are then turned through
// shared memory.
#ifndef GPUOPS_SIMT_TILED_CUH
#define GPUOPS_SIMT_TILED_CUH

#include "gpuops/simt/entry.cuh"

namespace gpuops {

// A thread has one column of the tile, and its lanes are rows Plan::step apart.
template <class Plan, bool Whole> struct TileCursor {
    typedef typename Plan::Index Index;
    static constexpr int lanes = Plan::lanes;

    const Geometry<Plan> &geometry;
    Offsets<Plan> corner;
    int column, row;
    int width, height; // of the part of the tile that exists, along axes 0 and 1

    template <int Operand, int Walk, Access How>
    GPUOPS_INLINE char *address(Slot<Operand, Walk, How>, int lane) const {
        constexpr int along = How == Access::across, down = 1 - along;
        int x = column, y = row + lane * Plan::step;
        if constexpr (!Whole) {
            x = lesser(x, (along ? height : width) - 1);
            y = lesser(y, (along ? width : height) - 1);
        }
        return geometry.base[Operand] + (corner.of[Walk] + x * (Index)geometry.stride[along][Walk] +
                                         y * (Index)geometry.stride[down][Walk]);
    }

    template <class Where, class T>
    GPUOPS_INLINE void load(Where slot, Lanes<T, lanes> &values) const {
        GPUOPS_UNROLL
        for (int lane = 0; lane < lanes; ++lane)
            values[lane] = *(const T *)address(slot, lane);
    }

    template <class Where, class T>
    GPUOPS_INLINE void store(Where slot, const Lanes<T, lanes> &values) const {
        GPUOPS_UNROLL
        for (int lane = 0; lane < lanes; ++lane)
            if (Whole || (column < width && row + lane * Plan::step < height))
                *(T *)address(slot, lane) = values[lane];
    }

    template <class Where, class Values> GPUOPS_INLINE void open(Where, Values &) const {}

    template <class Where>
    GPUOPS_INLINE void locate(Where slot, Lanes<const char *, lanes> &addresses, int) const {
        GPUOPS_UNROLL
        for (int lane = 0; lane < lanes; ++lane)
            addresses[lane] = address(slot, lane);
    }

    template <class Where, class T>
    GPUOPS_INLINE void number(Where slot, Lanes<T, lanes> &positions) const {
        GPUOPS_UNROLL
        for (int lane = 0; lane < lanes; ++lane)
            positions[lane] = (T)(long long)address(slot, lane);
    }
};

// Stands in for a cursor once the loads are under way, and transposes what was read across.
template <class Plan> struct TileTurner {
    char *shared;
    int column, row;

    template <int Operand, int Walk, Access How, class T>
    GPUOPS_INLINE void load(Slot<Operand, Walk, How>, Lanes<T, Plan::lanes> &values) const {
        if constexpr (How == Access::across) {
            // The odd row length spreads a column over the banks.
            T(*tile)[Plan::tile + 1] = (T(*)[Plan::tile + 1]) shared;
            GPUOPS_UNROLL
            for (int lane = 0; lane < Plan::lanes; ++lane)
                tile[row + lane * Plan::step][column] = values[lane];
            __syncthreads();
            GPUOPS_UNROLL
            for (int lane = 0; lane < Plan::lanes; ++lane)
                values[lane] = tile[column][row + lane * Plan::step];
            if constexpr (Operand != Plan::last_across)
                __syncthreads();
        }
    }

    template <class Where, class Values> GPUOPS_INLINE void open(Where, Values &) const {}
    template <class Where, class Values> GPUOPS_INLINE void number(Where, Values &) const {}
    template <class Where, class Values> GPUOPS_INLINE void locate(Where, Values &, int) const {}
};

template <class Kernel> GPUOPS_INLINE void tiled(const Call<Kernel> &call) {
    typedef typename Kernel::Plan Plan;
    typedef typename Plan::Index Index;
    __shared__ uint4 shared[Plan::tile * (Plan::tile + 1) * Plan::across_bytes / sizeof(uint4)];

    Index plane = blockIdx.x;
    Index left = split_off(plane, call.schedule.tiles_across) * Plan::tile;
    Index top = split_off(plane, call.schedule.tiles_down) * Plan::tile;
    Offsets<Plan> corner = advanced<2, Plan::axes>(call.geometry, {}, plane);
    corner = advanced<1, 2>(call.geometry, advanced<0, 1>(call.geometry, corner, left), top);
    int width = (int)lesser<Index>((Index)call.geometry.axis[0].extent - left, Plan::tile);
    int height = (int)lesser<Index>((Index)call.geometry.axis[1].extent - top, Plan::tile);
    int column = threadIdx.x % Plan::tile, row = threadIdx.x / Plan::tile;
    TileCursor<Plan, true> whole = {call.geometry, corner, column, row, width, height};
    TileCursor<Plan, false> part = {call.geometry, corner, column, row, width, height};
    bool is_whole = width == Plan::tile && height == Plan::tile;

    typename Kernel::Values values;
    if (is_whole)
        Kernel::load(whole, values);
    else
        Kernel::load(part, values);
    Kernel::load(TileTurner<Plan>{(char *)shared, column, row}, values);
    Kernel::compute(call.scalars, values, Plan::lanes);
    if (is_whole)
        Kernel::store(whole, values);
    else
        Kernel::store(part, values);
}

} // namespace gpuops

#endif
