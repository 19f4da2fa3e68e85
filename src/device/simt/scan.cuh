// A scan on a GPU, in one pass. Axes [0, Plan::reduced_axes) make a line, which is scanned in
// order.
//
// Either a team of threads walks each line, or, if Plan::chained, a line is cut into tiles of one
// block each. A tile then folds the totals of the tiles before it strictly from left to right, so
// that its result is the same however far those have got.
#ifndef GPUOPS_SIMT_SCAN_CUH
#define GPUOPS_SIMT_SCAN_CUH

#include "gpuops/prefix.cuh"
#include "gpuops/simt/warp.cuh"

namespace gpuops {

// What a tile has published. Each word carries the tag, so no fence is needed: words that agree
// are of one value.
template <class T> struct TileState {
    enum Tag : unsigned { nothing, own_total, running_total };
    static constexpr int count = (sizeof(T) + 3) / 4;
    unsigned long long tagged[count];

    GPUOPS_INLINE void publish(Tag tag, T value) volatile {
        unsigned words[count] = {};
        GPUOPS_COPY_BYTES(words, &value, sizeof value);
        GPUOPS_UNROLL
        for (int word = 0; word < count; ++word)
            tagged[word] = (unsigned long long)tag << 32 | words[word];
    }

    GPUOPS_INLINE Tag await(T &value) const volatile {
        for (;;) {
            unsigned words[count], every = ~0u, some = 0;
            GPUOPS_UNROLL
            for (int word = 0; word < count; ++word) {
                unsigned long long both = tagged[word];
                words[word] = (unsigned)both;
                every &= (unsigned)(both >> 32);
                some |= (unsigned)(both >> 32);
            }
            if (every == some && some != nothing) {
                GPUOPS_COPY_BYTES(&value, words, sizeof value);
                return (Tag)some;
            }
        }
    }
};

// Stands in for a cursor, and only fetches into the cache what that would load.
template <class Cursor> struct Fetcher {
    Cursor cursor;

    template <class Where, class T, int Count>
    GPUOPS_INLINE void load(Where slot, Lanes<T, Count> &) const {
        prefetch(cursor.address(slot, 0, sizeof(T)));
    }
    template <class Where, class Values> GPUOPS_INLINE void open(Where, Values &) const {}
    template <class Where, class Values> GPUOPS_INLINE void number(Where, Values &) const {}
    template <class Where, class Values> GPUOPS_INLINE void locate(Where, Values &, int) const {}
};

// A stretch of a line: Plan::batch steps, in each of which a team takes neighbouring lanes.
template <class Kernel> struct Stretch {
    typedef typename Kernel::Plan Plan;
    typedef typename Plan::Index Index;
    typedef typename Kernel::Accumulator Accumulator;
    typedef Cursor<Plan, 0, Plan::reduced_axes, true> WholeCursor;
    typedef Cursor<Plan, 0, Plan::reduced_axes, false> PartCursor;
    static constexpr int lanes = Plan::lanes, batch = Plan::batch;

    const Call<Kernel> &call;
    const typename Kernel::Reducer reducer;
    const Offsets<Plan> line;
    const Index length;
    const int team, member;
    Index first; // this thread's first element
    typename Kernel::Values values[batch];
    Prefix<Accumulator> earlier[batch]; // within the stretch, before this thread's lanes

    GPUOPS_INLINE Stretch(const Call<Kernel> &call, Index line_number, int team)
        : call(call), reducer(Kernel::reducer(call.scalars)),
          line(advanced<Plan::reduced_axes, Plan::axes>(call.geometry, {}, line_number)),
          length(line_number < (Index)call.schedule.lines ? (Index)call.schedule.length : 0),
          team(team), member(threadIdx.x & (team - 1)) {}

    GPUOPS_INLINE Prefix<Accumulator> nothing() const {
        return {reducer.neutral(), false};
    }

    GPUOPS_INLINE Index first_of(int step) const {
        return first + step * team * lanes;
    }

    GPUOPS_INLINE int live(int step) const {
        Index left = length - first_of(step);
        return left < 0 ? 0 : (int)lesser<Index>(left, lanes);
    }

    GPUOPS_INLINE void load(Index start) {
        first = start + member * lanes;
        if (live(batch - 1) == lanes) {
            GPUOPS_UNROLL
            for (int step = 0; step < batch; ++step)
                Kernel::load(WholeCursor(call.geometry, line, first_of(step)), values[step]);
        } else {
            GPUOPS_UNROLL
            for (int step = 0; step < batch; ++step)
                if (live(step) > 0)
                    Kernel::load(PartCursor(call.geometry, line, first_of(step), live(step)),
                                 values[step]);
        }
    }

    // For the stretch that starts `lead` elements after the one last loaded.
    GPUOPS_INLINE void fetch_ahead(Index lead) {
        if (first_of(batch - 1) >= length - lead)
            return;
        GPUOPS_UNROLL
        for (int step = 0; step < batch; ++step)
            Kernel::load(Fetcher<WholeCursor>{{call.geometry, line, first_of(step) + lead}},
                         values[step]);
    }

    // Scans within the team, and returns the stretch's total. What lies past the end of the line
    // reaches no element.
    GPUOPS_INLINE Accumulator scan() {
        Prefix<Accumulator> carry = nothing();
        GPUOPS_UNROLL
        for (int step = 0; step < batch; ++step) {
            auto &mapped = values[step].mapped;
            GPUOPS_UNROLL
            for (int lane = 0; lane < lanes; ++lane)
                mapped[lane] = reducer.neutral();
            if (live(step) > 0)
                Kernel::compute(call.scalars, values[step], live(step));
            GPUOPS_UNROLL
            for (int lane = 1; lane < lanes; ++lane)
                mapped[lane] = reducer.combine(mapped[lane - 1], mapped[lane]);
            Accumulator total = mapped[lanes - 1];
            for (int distance = 1; distance < team; distance *= 2) {
                Accumulator left = from_place(total, place_in_warp() - distance);
                if (member >= distance)
                    total = reducer.combine(left, total);
            }
            Accumulator left = from_place(total, place_in_warp() - 1);
            earlier[step] = carry;
            if (member > 0)
                earlier[step].extend(reducer, left);
            carry.extend(reducer, from_place(total, place_in_warp() | (team - 1)));
        }
        return carry.value;
    }

    GPUOPS_INLINE void store(Prefix<Accumulator> before_stretch) {
        GPUOPS_UNROLL
        for (int step = 0; step < batch; ++step) {
            Prefix<Accumulator> prefix = before_stretch;
            if (earlier[step].exists)
                prefix.extend(reducer, earlier[step].value);
            auto &mapped = values[step].mapped;
            Accumulator previous = prefix.value;
            GPUOPS_UNROLL
            for (int lane = 0; lane < lanes; ++lane) {
                Accumulator inclusive = prefix.before(reducer, mapped[lane]);
                mapped[lane] = call.schedule.exclusive ? previous : inclusive;
                previous = inclusive;
            }
            Kernel::finish(reducer, values[step]);
            if (live(step) == lanes)
                Kernel::store(WholeCursor(call.geometry, line, first_of(step)), values[step]);
            else if (live(step) > 0)
                Kernel::store(PartCursor(call.geometry, line, first_of(step), live(step)),
                              values[step]);
        }
    }
};

template <class Kernel> GPUOPS_INLINE void scan_lines(const Call<Kernel> &call) {
    typedef typename Kernel::Plan Plan;
    typedef typename Plan::Index Index;
    int team = (int)call.schedule.team;
    Index line = (Index)blockIdx.x * (Index)call.schedule.lines_per_block +
                 (threadIdx.x >> __popc(team - 1));
    Stretch<Kernel> stretch(call, line, team);
    auto prefix = stretch.nothing();
    for (Index start = 0; start < (Index)call.schedule.length;
         start += team * Plan::lanes * Plan::batch) {
        stretch.load(start);
        if (call.schedule.lead > 0)
            stretch.fetch_ahead((Index)call.schedule.lead);
        auto total = stretch.scan();
        stretch.store(prefix);
        prefix.extend(stretch.reducer, total);
    }
}

// The running total of the tiles before `state`'s, of which there are `earlier`, for thread 0. Each
// thread watches one of them, until one within the block's reach has its own running total.
template <class Kernel, class Accumulator>
GPUOPS_INLINE Accumulator look_back(const typename Kernel::Reducer &reducer,
                                    const TileState<Accumulator> *state, long long earlier) {
    constexpr int threads = Kernel::Plan::threads;
    alignas(Accumulator) __shared__ char bytes[threads * sizeof(Accumulator)];
    __shared__ int nearest;
    Accumulator *totals = (Accumulator *)bytes;
    int back = threadIdx.x;
    if (back == 0)
        nearest = threads;
    bool running = false;
    do {
        running = back < earlier && state[-1 - back].await(totals[back]) == state->running_total;
    } while (!__syncthreads_or(running));
    if (running)
        atomicMin(&nearest, back);
    __syncthreads();
    Accumulator total = totals[nearest];
    for (int next = back == 0 ? nearest - 1 : -1; next >= 0; --next)
        total = reducer.combine(total, totals[next]);
    return total;
}

template <class Kernel> GPUOPS_INLINE void scan_tile(const Call<Kernel> &call) {
    typedef typename Kernel::Plan Plan;
    typedef typename Plan::Index Index;
    typedef typename Kernel::Accumulator Accumulator;
    constexpr int warps = Plan::threads / warp_threads;
    constexpr int per_warp = warp_threads * Plan::lanes * Plan::batch;
    alignas(Accumulator) __shared__ char bytes[(warps + 1) * sizeof(Accumulator)];
    __shared__ Index ticket;
    Accumulator *warp_totals = (Accumulator *)bytes, &before_tile = warp_totals[warps];

    // Tiles are taken in the order that blocks start, so none waits for one that is not running.
    if (threadIdx.x == 0)
        ticket = (Index)atomicAdd(call.schedule.states, 1ull);
    __syncthreads();
    Index tile = ticket, line = split_off(tile, call.schedule.by_lines);
    int warp = threadIdx.x / warp_threads;
    Stretch<Kernel> stretch(call, line, warp_threads);
    stretch.load((tile * warps + warp) * per_warp);
    Accumulator own = stretch.scan();
    if (place_in_warp() == 0)
        warp_totals[warp] = own;
    __syncthreads();

    auto *state =
        (TileState<Accumulator> *)(call.schedule.states + 1) + line * call.schedule.tiles + tile;
    auto total = stretch.nothing();
    if (threadIdx.x == 0) {
        for (int other = 0; other < warps; ++other)
            total.extend(stretch.reducer, warp_totals[other]);
        state->publish(tile == 0 ? state->running_total : state->own_total, total.value);
    }
    auto prefix = stretch.nothing();
    if (tile > 0) {
        Accumulator earlier = look_back<Kernel>(stretch.reducer, state, tile);
        if (threadIdx.x == 0) {
            state->publish(state->running_total, stretch.reducer.combine(earlier, total.value));
            before_tile = earlier;
        }
        __syncthreads();
        prefix.extend(stretch.reducer, before_tile);
    }
    for (int other = 0; other < warp; ++other)
        prefix.extend(stretch.reducer, warp_totals[other]);
    stretch.store(prefix);
}

template <class Kernel> GPUOPS_INLINE void scan(const Call<Kernel> &call) {
    if constexpr (Kernel::Plan::chained)
        scan_tile<Kernel>(call);
    else
        scan_lines<Kernel>(call);
}

} // namespace gpuops

#endif
