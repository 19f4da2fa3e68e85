/* gpuops from C: GPU arrays and runtime-compiled kernels for a Lua 5.4 or 5.5 state. */
#ifndef GPUOPS_H
#define GPUOPS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include <lua.h>

#define GPUOPS_VERSION "0.2.0"
#define GPUOPS_MAX_DIMS 16
#define GPUOPS_API __attribute__((visibility("default")))

/* Opens the module in an application's own state, as with luaL_requiref. Starts no driver. */
GPUOPS_API int luaopen_gpuops(lua_State *L);

/* Opens gpuops.comm, which starts MPI. luaopen_gpuops has put it in package.preload. */
GPUOPS_API int luaopen_gpuops_comm(lua_State *L);

/* A state with the standard libraries and the global `gpuops`, or NULL when memory runs out.
 * Its collector is generational. lua_close ends it. */
GPUOPS_API lua_State *gpuops_newstate(void);

/* As lua_pcall with no message handler, but the call is a compiled one: its array work is planned
 * as one whole, fuses on lent memory, and has been launched on return. After an error the error
 * object is on the stack, and gpuops_error has its text too. */
GPUOPS_API int gpuops_call(lua_State *L, int arguments, int results);

/* Gives the running script an error that no pcall can hold. May be called from any thread, but not
 * from a signal handler, while the state is open. If no script is running, it does nothing. */
GPUOPS_API void gpuops_interrupt(lua_State *L);

/* The functions below return 0 for success, and never raise a Lua error. After a failure the stack
 * is as it was, and this gives the message, which lasts until the state's next failure. */
GPUOPS_API const char *gpuops_error(lua_State *L);

/* For this state: device, cache_dir, memory_limit, compile, kernel_text or files. */
GPUOPS_API int gpuops_set_option(lua_State *L, const char *name, const char *value);

/* A field of gpu.stats(), such as "compiles" or "bytes_in_use". */
GPUOPS_API int gpuops_get_stat(lua_State *L, const char *name, int64_t *value);

/* Takes kernels from the bytes of a pack, which are copied. */
GPUOPS_API int gpuops_use_pack(lua_State *L, const void *data, size_t size);

typedef struct {
    void *data;                 /* the first element */
    const char *dtype, *device; /* "float32" or a struct's name; "cpu", "cuda:0" */
    int ndim, readonly;
    int64_t shape[GPUOPS_MAX_DIMS], strides[GPUOPS_MAX_DIMS]; /* strides in bytes */
} gpuops_view;

/* Pushes an array that borrows the application's memory. `release`, unless NULL, is called once,
 * when the loan has ended and so has launched work on it; it must not use the state. After a
 * failure there is no loan, and no such call. */
GPUOPS_API int gpuops_push_array(lua_State *L, const gpuops_view *view,
                                 void (*release)(void *context), void *context);

/* Waits for launched work on a loan, and ends it. Using the array, its views or a capture of them
 * is then a Lua error. Revoking twice is harmless. */
GPUOPS_API int gpuops_revoke(lua_State *L, int index);

/* Computes the array, and describes it. The application may read and write the memory, in stream
 * order, for as long as the array is referenced and not freed. */
GPUOPS_API int gpuops_to_array(lua_State *L, int index, gpuops_view *view);

/* As declared by dlpack.h, from version 1.0. */
struct DLManagedTensorVersioned;

/* A loan that ends by calling the tensor's deleter. After a failure it is still the caller's. */
GPUOPS_API int gpuops_push_dlpack(lua_State *L, struct DLManagedTensorVersioned *tensor);

/* The tensor keeps the memory until its deleter is called, on any thread, even after lua_close. */
GPUOPS_API int gpuops_to_dlpack(lua_State *L, int index, struct DLManagedTensorVersioned **tensor);

/* Runs the state's work for its current device on a cudaStream_t or CUstream, after the work so
 * far. NULL is CUDA's default stream, which is also used once memory is shared and no stream has
 * been set. The application may destroy its stream after setting another, or closing the state. */
GPUOPS_API int gpuops_set_stream(lua_State *L, void *stream);

/* For gpuops_set_stream: the state's private stream, ordered with nothing of the application's. */
#define GPUOPS_OWN_STREAM ((void *)-1)

/* Waits for the work that the state has launched, on all of its streams. */
GPUOPS_API int gpuops_synchronize(lua_State *L);

#ifdef __cplusplus
}
#endif

#endif
