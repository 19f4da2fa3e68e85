-- CUDA's threads, barriers and warp functions, with the results that the CUDA guide defines.
local expect = require "spec.support.expect"
local gpu = require "gpuops"
local only = require "spec.support.only"

local module = gpu.SourceModule [=[
#define ALL 0xffffffffu

__global__ void places(int *out) {
    int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    dim3 size = blockDim;
    int *own = out + 6 * (block * size.x * size.y * size.z + thread);
    if (block % 2) __syncthreads();
    own[0] = blockIdx.z; own[1] = blockIdx.y; own[2] = blockIdx.x;
    own[3] = threadIdx.z; own[4] = threadIdx.y; own[5] = threadIdx.x;
}

__global__ void block_sums(const int *in, long long *sums) {
    __shared__ long long part[1024];
    part[threadIdx.x] = in[blockIdx.x * blockDim.x + threadIdx.x];
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) part[threadIdx.x] += part[threadIdx.x + half];
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = part[0];
}

namespace memory {
template <class T> __device__ T *dynamic() {
    extern __shared__ __align__(16) unsigned char bytes[];
    return (T *)bytes;
}
}
extern __shared__ double staged[];

__global__ void reverse(double *x, int n) {
    x += blockIdx.x * n;
    for (int k = threadIdx.x; k < n; k += blockDim.x) staged[k] = x[k];
    __syncthreads();
    for (int k = threadIdx.x; k < n; k += blockDim.x) x[k] = memory::dynamic<double>()[n - 1 - k];
}

__global__ void leave_early(int *out, int first, int end) {
    __shared__ int numbers[128];
    int own = threadIdx.x;
    if (own < first || own >= end) return;
    numbers[own] = own;
    __syncthreads();
    out[own] = numbers[first + end - 1 - own];
}

__global__ void counts(int *out) {
    int count = __syncthreads_count(threadIdx.x % 3 == 0);
    int all = __syncthreads_and(threadIdx.x < 99), every = __syncthreads_and(7);
    int any = __syncthreads_or(threadIdx.x == 99), none = __syncthreads_or(0);
    if (threadIdx.x == 50) {
        out[0] = count; out[1] = !!all; out[2] = !!every; out[3] = !!any; out[4] = !!none;
    }
}

__global__ void shuffles(int *out, int width) {
    int own = threadIdx.x + blockDim.x * threadIdx.y;
    out[4 * own] = __shfl_sync(ALL, own, 11, width);
    out[4 * own + 1] = __shfl_up_sync(ALL, own, 3, width);
    out[4 * own + 2] = __shfl_down_sync(ALL, own, 3, width);
    out[4 * own + 3] = __shfl_xor_sync(ALL, own, 9, width);
}

template <class T> __device__ T neighbour(T own) { return __shfl_xor_sync(ALL, own, 1); }
__global__ void swap_types(double *d, long long *l, half *h, complex<float> *c, signed char *b) {
    int own = threadIdx.x;
    d[own] = neighbour(d[own]); l[own] = neighbour(l[own]); h[own] = neighbour(h[own]);
    c[own] = neighbour(c[own]); b[own] = neighbour(b[own]);
}

__global__ void votes(unsigned *out) {
    int lane = threadIdx.x % warpSize;
    unsigned *own = out + 6 * threadIdx.x, side = lane < 16 ? 0x0000ffffu : 0xffff0000u;
    own[0] = __ballot_sync(ALL, lane % 4 == 1);
    own[1] = !!__any_sync(side, lane == 20);
    own[2] = !!__all_sync(side, lane != 20);
    own[3] = __match_any_sync(ALL, lane / 8);
    __syncwarp();
    own[4] = __activemask() >> lane & 1;
    int same;
    own[5] = __match_all_sync(side, lane < 30, &same);
}

__global__ void warp_totals(int *out) {
    int lane = threadIdx.x % warpSize, *own = out + 6 * threadIdx.x;
    unsigned side = lane < 16 ? 0x0000ffffu : 0xffff0000u;
    own[0] = __reduce_add_sync(side, lane);
    own[1] = __reduce_min_sync(side, 3 - lane);
    own[2] = __reduce_max_sync(ALL, 3 - lane);
    own[3] = __reduce_and_sync(side, unsigned(lane));
    own[4] = __reduce_or_sync(side, unsigned(lane));
    own[5] = __reduce_xor_sync(ALL, lane < 3 ? 3u << lane : 0u);
}

__global__ void branches(unsigned *out) {
    if (threadIdx.x % 2) out[threadIdx.x] = __activemask();
}

__global__ void last_block(int *parts, unsigned *ticket, int *total) {
    __shared__ bool last;
    if (threadIdx.x == 0) {
        parts[blockIdx.x] = blockIdx.x;
        __threadfence();
        last = atomicInc(ticket, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    for (int k = threadIdx.x; last && k < gridDim.x; k += blockDim.x)
        atomicAdd(total, ((volatile int *)parts)[k]);
}

__global__ void relay(int *out) {
    __shared__ volatile int turn;
    if (threadIdx.x == 0) turn = blockDim.x / 32 - 1;
    __syncthreads();
    if (threadIdx.x % 32) return;
    while (turn != threadIdx.x / 32) __nanosleep(20);
    out[threadIdx.x / 32] = atomicAdd_block(out + blockDim.x / 32, 1);
    __threadfence();
    turn = turn - 1;
}

__global__ void deep_frames(int *out, int n) {
    int own[4000];
    for (int k = 0; k < n; k++) own[k] = k * threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = own[n - 1];
}

__global__ void deadlock(int *out) {
    if (threadIdx.x < 40) __syncthreads();
    else out[0] = __shfl_sync(ALL, 1, 0);
}

__global__ void masked_out(int *out) { out[0] = __ballot_sync(1, 1); }

__global__ void no_barrier(int *out) {
    __shared__ int numbers[64];
    numbers[threadIdx.x] = threadIdx.x + 1000;
    out[threadIdx.x] = numbers[63 - threadIdx.x];
}
]=]

local function run(name, grid, block, ...)
    local arguments = { ... }
    arguments[#arguments + 1] = { grid = grid, block = block }
    module:get_function(name)(table.unpack(arguments))
    return (...):totable()
end

local function list(count, item)
    local items = {}
    for k = 0, count - 1 do
        items[k + 1] = item(k)
    end
    return items
end

describe("a grid", function()
    it("numbers blocks and threads in three dimensions", function()
        assert.same(list(24 * 105, function(k)
            local block, thread = k // 105, k % 105
            return { block // 6, block // 2 % 3, block % 2, thread // 35, thread // 5 % 7, thread % 5 }
        end), run("places", { 2, 3, 4 }, { 5, 7, 3 }, gpu.zeros({ 24 * 105, 6 }, "int32")))
    end)

    it("lets the last block read what the others published", function()
        local total = gpu.zeros(1, "int32")
        run("last_block", 200, 64, gpu.zeros(200, "int32"), gpu.zeros(1, "uint32"), total)
        assert.equal(199 * 200 // 2, total[1])
    end)
end)

describe("a block", function()
    for _, threads in ipairs { 1, 16, 64, 1024 } do
        it(("of %d threads sums in shared memory"):format(threads), function()
            local sums = gpu.zeros(9, "int64")
            run("block_sums", 9, threads, gpu.array(list(9 * threads, math.abs), "int32"), sums)
            assert.same(list(9, function(block)
                return threads * threads * block + threads * (threads - 1) // 2
            end), sums:totable())
        end)
    end

    it("has one dynamic shared memory under all its names, beyond 48 KiB too", function()
        for _, n in ipairs { 5, 8000 } do
            local x = gpu.array(list(3 * n, math.abs), "float64")
            module:get_function "reverse"(x, n, { grid = 3, block = 96, shared = 8 * n })
            assert.same(list(3 * n, function(k) return k // n * n + n - 1 - k % n end), x:totable())
        end
    end)

    it("does not wait for threads that have returned", function()
        assert.same(list(128, function(k) return k >= 37 and k < 101 and 137 - k or 0 end),
            run("leave_early", 2, 128, gpu.zeros(128, "int32"), 37, 101))
    end)

    it("counts at a barrier", function()
        assert.same({ 34, 0, 1, 1, 0 }, run("counts", 2, 100, gpu.full(5, -1, "int32")))
    end)

    it("lets a thread sleep until another has acted #races", function()
        assert.same({ 3, 2, 1, 0, 4 }, run("relay", 1, 128, gpu.zeros(5, "int32")))
    end)

    it("keeps each thread's large local array across a barrier", function()
        assert.same(list(64, function(k) return 3999 * k end),
            run("deep_frames", 1, 64, gpu.zeros(64, "int32"), 4000))
    end)
end)

describe("a warp", function()
    for _, width in ipairs { 32, 16, 4 } do
        it("shuffles within a width of " .. width, function()
            assert.same(list(64, function(own)
                local first = own - own % width
                return {
                    first + 11 % width,
                    own - 3 >= first and own - 3 or own,
                    own + 3 < first + width and own + 3 or own,
                    own ~ 9 < first + width and own ~ 9 or own,
                }
            end), run("shuffles", 2, { 16, 4 }, gpu.zeros({ 64, 4 }, "int32"), width))
        end)
    end

    it("shuffles values of every width", function()
        local makers = {
            { "float64", function(k) return k + 2 ^ -40 end },
            { "int64", function(k) return k << 40 | 1 end },
            { "float16", function(k) return k / 4 end },
            { "complex64", function(k) return gpu.complex(k, -2 * k) end },
            { "int8", function(k) return -k end },
        }
        local arrays = list(#makers, function(k)
            return gpu.array(list(32, makers[k + 1][2]), makers[k + 1][1])
        end)
        run("swap_types", 1, 32, table.unpack(arrays))
        for k, maker in ipairs(makers) do
            expect.close(list(32, function(lane) return maker[2](lane ~ 1) end), arrays[k], 0)
        end
    end)

    it("reduces, as a whole and in halves", function()
        assert.same(list(64, function(k)
            local first = k % 32 // 16 * 16
            return { 16 * first + 120, 3 - (first + 15), 3, first, first + 15, 3 ~ 6 ~ 12 }
        end), run("warp_totals", 1, 64, gpu.zeros({ 64, 6 }, "int32")))
    end)

    it("votes and matches, as a whole and in halves", function()
        assert.same(list(64, function(k)
            local lane, upper = k % 32, k % 32 // 16
            return { 0x22222222, upper, 1 - upper, 0xff << lane // 8 * 8, 1, 0xffff * (1 - upper) }
        end), run("votes", 2, 64, gpu.zeros({ 64, 6 }, "uint32")))
    end)
end)

describe("on the host's threads", function()
    local it_on_host = only.when(not only.on_gpu, "a device that schedules threads itself")

    it_on_host("the active lanes are those in the branch", function()
        assert.same(list(40, function(k) return k % 2 * (k < 32 and 0xaaaaaaaa or 0xaa) end),
            run("branches", 1, 40, gpu.zeros(40, "uint32")))
    end)

    it_on_host("a deadlock is an error, and later kernels run", function()
        expect.error(function() run("deadlock", 50, 64, gpu.zeros(1, "int32")) end,
            'kernel "deadlock"', "deadlock: thread 40", "0xffffffff")
        assert.equal(34, run("counts", 1, 100, gpu.zeros(5, "int32"))[1])
    end)

    it_on_host("a mask without the caller's lane is an error", function()
        expect.error(function() run("masked_out", 1, 2, gpu.zeros(1, "int32")) end,
            "thread 1", "leaves out its own lane")
    end)

    it_on_host("a missing barrier changes the result", function()
        assert.are_not.same(list(64, function(k) return 1063 - k end),
            run("no_barrier", 1, 64, gpu.zeros(64, "int32")))
    end)
end)
