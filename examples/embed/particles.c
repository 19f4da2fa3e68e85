/* A simulation whose host owns the particles, and calls a script's step function each frame.
 *
 *   cc particles.c $(pkg-config --cflags --libs gpuops)
 *   nvcc -DWITH_CUDA particles.c $(pkg-config --cflags --libs gpuops)
 *   ./a.out particles.lua [frames [particles]]
 *
 * With no count of frames it runs in real time until it is interrupted: edit the script meanwhile.
 * Otherwise it runs them at full speed, and says what a frame costs. */
#include <gpuops.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

enum { FRAMES_A_SECOND = 60, TIMED_FRAMES = 500, TIMINGS = 7 };

/* What the host keeps on the Lua stack. The step is nil while the script is broken. */
enum { POSITION = 1, VELOCITY, STEP };

static void check(bool succeeded, const char *message) {
    if (succeeded)
        return;
    fprintf(stderr, "particles: %s\n", message);
    exit(1);
}

static void check_gpuops(lua_State *L, int status) {
    if (status != 0)
        check(false, gpuops_error(L));
}

#ifdef WITH_CUDA
#include <cuda_runtime.h>

#define DEVICE "cuda:0"
static cudaStream_t stream;

static void check_cuda(cudaError_t result) {
    check(result == cudaSuccess, cudaGetErrorString(result));
}

static void start_device(lua_State *L) {
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_gpuops(L, gpuops_set_stream(L, stream));
}

static void wait_for_device(void) {
    check_cuda(cudaStreamSynchronize(stream));
}

static void *allocate(size_t bytes) {
    void *memory = NULL;
    check_cuda(cudaMalloc(&memory, bytes));
    return memory;
}

static void release(void *memory) {
    cudaFree(memory);
}

static void copy(void *to, const void *from, size_t bytes) {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    wait_for_device();
}
#else
#include <string.h>

#define DEVICE "cpu"
#define start_device(L)
#define wait_for_device()
#define allocate malloc
#define release free
#define copy memcpy
#endif

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Pushes a copy of two rows as a loan, which frees the copy when it ends. */
static float *lend(lua_State *L, const float *rows, long count) {
    size_t row_bytes = (size_t)count * sizeof *rows;
    float *memory = allocate(2 * row_bytes);
    check(memory, "out of memory");
    copy(memory, rows, 2 * row_bytes);
    gpuops_view view = {.data = memory,
                        .dtype = "float32",
                        .device = DEVICE,
                        .ndim = 2,
                        .shape = {2, count},
                        .strides = {(int64_t)row_bytes, sizeof *rows}};
    check_gpuops(L, gpuops_push_array(L, &view, release, memory));
    return memory;
}

/* The particles start on the diagonal, and each moves as fast as it is far along it. */
static const float *place_particles(lua_State *L, float *rows, long count) {
    for (long k = 0; k < count; k++)
        rows[k] = rows[count + k] = ((float)k + 0.5F) / (float)count;
    const float *positions = lend(L, rows, count);
    lend(L, rows, count);
    return positions;
}

static void print_mean_height(const float *positions, float *heights, long count) {
    copy(heights, positions + count, (size_t)count * sizeof *heights);
    double total = 0;
    for (long k = 0; k < count; k++)
        total += heights[k];
    printf("mean height %.5f\n", total / (double)count);
}

/* Pops the error. */
static void complain(lua_State *L, const char *consequence) {
    const char *message = lua_tostring(L, -1);
    fprintf(stderr, "%s\n%s\n", message ? message : "the script failed", consequence);
    lua_pop(L, 1);
}

static void reload_if_changed(lua_State *L, const char *path) {
    static struct stat loaded;
    struct stat file;
    if (stat(path, &file) != 0 ||
        (file.st_size == loaded.st_size && file.st_mtim.tv_sec == loaded.st_mtim.tv_sec &&
         file.st_mtim.tv_nsec == loaded.st_mtim.tv_nsec))
        return;
    loaded = file;
    if (luaL_loadfile(L, path) != LUA_OK || lua_pcall(L, 0, 1, 0) != LUA_OK) {
        complain(L, "the step stays as it was");
        return;
    }
    lua_replace(L, STEP);
    printf("loaded %s\n", path);
}

static void run_frame(lua_State *L) {
    if (lua_isnil(L, STEP))
        return;
    lua_pushvalue(L, STEP);
    lua_pushvalue(L, POSITION);
    lua_pushvalue(L, VELOCITY);
    lua_pushnumber(L, 1.0 / FRAMES_A_SECOND);
    if (lua_pcall(L, 3, 0, 0) == LUA_OK)
        return;
    complain(L, "paused until the script changes");
    lua_pushnil(L);
    lua_replace(L, STEP);
}

/* The least microseconds a frame, for the function on top of the stack, which runs many. */
static double time_frames(lua_State *L) {
    double least = 1e30;
    for (int timing = 0; timing < TIMINGS; timing++) {
        double start = now();
        lua_pushvalue(L, -1);
        check(lua_pcall(L, 0, 0, 0) == LUA_OK, "the frames cannot be timed");
        wait_for_device();
        double seconds = now() - start;
        least = seconds < least ? seconds : least;
    }
    lua_pop(L, 1);
    return 1e6 * least / TIMED_FRAMES;
}

/* Its upvalues are what the host keeps on the stack. */
static int many_frames(lua_State *L) {
    for (int index = POSITION; index <= STEP; index++)
        lua_pushvalue(L, lua_upvalueindex(index));
    for (int frame = 0; frame < TIMED_FRAMES; frame++)
        run_frame(L);
    return 0;
}

/* A replayed capture runs the same kernels with no script between them. */
static void print_overhead(lua_State *L) {
    lua_pushcclosure(L, many_frames, STEP);
    lua_pushvalue(L, -1);
    double frame = time_frames(L);
    lua_setglobal(L, "many_frames");
    check(!luaL_dostring(L, "return gpuops.capture(many_frames)"), "the step cannot be captured");
    double kernels = time_frames(L);
    printf("a frame takes %.1f us and its kernels %.1f us: overhead %.1f us\n", frame, kernels,
           frame - kernels);
}

int main(int argc, char **argv) {
    long frames = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    long count = argc > 3 ? strtol(argv[3], NULL, 10) : 100000;
    check(argc > 1 && frames >= 0 && count > 0, "expected script.lua [frames [particles]]");
    check(stat(argv[1], &(struct stat){0}) == 0, "the script cannot be found");
    float *rows = calloc((size_t)count, 2 * sizeof *rows);
    lua_State *L = gpuops_newstate();
    check(rows && L, "out of memory");
    if (luaL_dostring(L, "gpuops.use '" DEVICE "'"))
        check(false, lua_tostring(L, -1));
    start_device(L);
    const float *positions = place_particles(L, rows, count);
    lua_settop(L, STEP);

    for (long frame = 0; frames == 0 || frame < frames; frame++) {
        if (frame % FRAMES_A_SECOND == 0)
            reload_if_changed(L, argv[1]);
        if (frame % FRAMES_A_SECOND == 0 && frames == 0)
            print_mean_height(positions, rows, count);
        run_frame(L);
        if (frames == 0)
            nanosleep(&(struct timespec){.tv_nsec = 1000000000 / FRAMES_A_SECOND}, NULL);
    }
    print_mean_height(positions, rows, count);
    if (!lua_isnil(L, STEP))
        print_overhead(L);
    lua_close(L);
    free(rows);
    return 0;
}
