// A host with CUDA work of its own. It prints each expectation that fails, and then "done".
#include "gpuops.h"

#include <cstdio>
#include <cuda.h>
#include <thread>

extern "C" {
#include <lauxlib.h>
}

#define EXPECT(condition) ((condition) || printf("line %d: %s\n", __LINE__, #condition))

static lua_State *L;

// Takes some milliseconds, so work that fails to wait for it gets ahead.
__global__ void slowly_set(double *x, double value) {
    for (long long start = clock64(); clock64() - start < 20000000;) {
    }
    *x = value;
}

static void run(const char *code) {
    if (luaL_dostring(L, code))
        puts(lua_tostring(L, -1));
}

static double read_on(cudaStream_t stream, const void *x) {
    double value = 0;
    cudaMemcpyAsync(&value, x, sizeof value, cudaMemcpyDefault, stream);
    EXPECT(cudaStreamSynchronize(stream) == cudaSuccess);
    return value;
}

// The host writes, the script doubles, and the host reads, with nothing but stream order between.
static void take_turns(cudaStream_t stream, double *x) {
    for (const char *code :
         {"double()", "side:run(double)", "side:run(double)", "replay()", "side:run(replay)"}) {
        slowly_set<<<1, 1, 0, stream>>>(x, 21);
        run(code);
        EXPECT(read_on(stream, x) == 42) || puts(code);
    }
}

static void use_streams(double *x) {
    take_turns(nullptr, x);
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    EXPECT(gpuops_set_stream(L, stream) == 0);
    take_turns(stream, x);

    gpuops_view view;
    run("return side:run(slowly_double, gpuops.array { 4.0 })");
    EXPECT(gpuops_to_array(L, -1, &view) == 0 && read_on(stream, view.data) == 8);

    run("kept = slowly_double(x)");
    EXPECT(gpuops_set_stream(L, GPUOPS_OWN_STREAM) == 0);
    cudaStreamDestroy(stream);
    run("assert(kept[1] == 84)");
    EXPECT(gpuops_set_stream(L, cudaStreamLegacy) == 0);
    take_turns(cudaStreamLegacy, x);
    EXPECT(gpuops_set_stream(L, cudaStreamPerThread) != 0);
}

// Reads on a stream that is ordered with nothing.
static void wait_for_work(double *x) {
    cudaStream_t apart;
    cudaStreamCreateWithFlags(&apart, cudaStreamNonBlocking);
    gpuops_view view;
    run("x:fill(1) double()");
    EXPECT(gpuops_synchronize(L) == 0 && read_on(apart, x) == 2);
    run("side:run(double) return x");
    EXPECT(gpuops_revoke(L, -1) == 0 && read_on(apart, x) == 4);
    EXPECT(gpuops_to_array(L, -1, &view) != 0);
}

static void keep_context(CUcontext context) {
    cuCtxSetCurrent(context);
    run("local a = gpuops.ones(1 << 20) gpuops.capture(function() a:assign(a + 1) end)()"
        "assert(a:sum() == 1 << 21) gpuops.event() a:free() gpuops.memory.trim()");
    CUcontext after;
    EXPECT(cuCtxGetCurrent(&after) == CUDA_SUCCESS && after == context);
}

// Memory that a closed state used on a destroyed stream serves the next state.
static void close_and_destroy() {
    for (int round = 0; round < 3; round++) {
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        L = gpuops_newstate();
        EXPECT(gpuops_set_stream(L, stream) == 0);
        run("assert((gpuops.ones(1000) + 1):sum() == 2000)");
        lua_close(L);
        cudaStreamDestroy(stream);
    }
}

int main() {
    double *x, on_host;
    cudaMalloc(&x, sizeof *x);
    L = gpuops_newstate();
    gpuops_view view = {&on_host, "float64", "cuda:0", 1, 0, {1}, {sizeof *x}};
    EXPECT(gpuops_push_array(L, &view, nullptr, nullptr) != 0);
    view.data = x;
    EXPECT(gpuops_push_array(L, &view, nullptr, nullptr) == 0);
    lua_setglobal(L, "x");
    run("slowly_double = gpuops.ElementwiseKernel('T x', 'T y', [[ T read = x;"
        "    for (long long start = clock64(); clock64() - start < 5000000;) {} y = 2 * read ]])\n"
        "function double() slowly_double(x, x) end\n"
        "side, replay = gpuops.stream(), gpuops.capture(double) double()");
    use_streams(x);
    wait_for_work(x);
    CUcontext other;
#if CUDA_VERSION >= 13000
    EXPECT(cuCtxCreate(&other, nullptr, 0, 0) == CUDA_SUCCESS);
#else
    EXPECT(cuCtxCreate(&other, 0, 0) == CUDA_SUCCESS);
#endif
    cuCtxPopCurrent(nullptr);
    std::thread(keep_context, other).join();
    std::thread(keep_context, nullptr).join();
    lua_close(L);
    close_and_destroy();
    puts("done");
}
