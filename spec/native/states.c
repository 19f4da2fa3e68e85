/* A host of many Lua states, as a module for the gpuops command, which has all that it calls. */
#include <pthread.h>
#include <stddef.h>

/* Declared here because the specs also run where Lua's headers are not installed. */
typedef struct lua_State lua_State;
lua_State *gpuops_newstate(void);
void lua_close(lua_State *L);
int luaL_loadstring(lua_State *L, const char *code);
int lua_pcallk(lua_State *L, int arguments, int results, int handler, ptrdiff_t context, void *k);
const char *luaL_checklstring(lua_State *L, int index, size_t *length);
const char *lua_tolstring(lua_State *L, int index, size_t *length);
const char *lua_pushstring(lua_State *L, const char *string);
int luaL_error(lua_State *L, const char *format, ...);

typedef struct {
    lua_State *state;
    const char *code;
} Job;

/* Leaves the chunk's result, or its error, on top of the stack. */
static void *run_job(void *argument) {
    const Job *job = argument;
    if (luaL_loadstring(job->state, job->code) == 0)
        lua_pcallk(job->state, 0, 1, 0, 0, NULL);
    return NULL;
}

/* (first, second): runs two chunks in one new state, the second on a new thread, and closes the
 * state. Returns what the second returned, as a string. */
int run_in_new_state(lua_State *L) {
    const char *first = luaL_checklstring(L, 1, NULL), *second = luaL_checklstring(L, 2, NULL);
    lua_State *state = gpuops_newstate();
    if (!state)
        return luaL_error(L, "no new state");
    run_job(&(Job){state, first});
    Job job = {state, second};
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_job, &job) == 0)
        pthread_join(thread, NULL);
    lua_pushstring(L, lua_tolstring(state, -1, NULL));
    lua_close(state);
    return 1;
}
