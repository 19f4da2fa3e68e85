/* interrupting_host pcall|gpuops_call CHUNK...: runs the chunks in one state, by that function, and
 * prints what each returns or raises. A chunk's interrupt_soon() starts a thread that interrupts it
 * a little later; its interrupt_afterwards() has that done once the chunk has ended. */
#include "gpuops.h"

#include <lauxlib.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { DELAY_MICROSECONDS = 30000 };

static lua_State *state;
static pthread_t watchdog;
static bool has_watchdog, interrupts_afterwards;

static void *interrupt_after_delay(void *unused) {
    usleep(DELAY_MICROSECONDS);
    gpuops_interrupt(state);
    return unused;
}

static int interrupt_soon(lua_State *L) {
    (void)L;
    has_watchdog = pthread_create(&watchdog, NULL, interrupt_after_delay, NULL) == 0;
    return 0;
}

static int interrupt_afterwards(lua_State *L) {
    (void)L;
    interrupts_afterwards = true;
    return 0;
}

int main(int count, char **words) {
    lua_State *L = state = gpuops_newstate();
    lua_register(L, "interrupt_soon", interrupt_soon);
    lua_register(L, "interrupt_afterwards", interrupt_afterwards);
    for (int k = 2; k < count; k++) {
        has_watchdog = interrupts_afterwards = false;
        if (luaL_loadbuffer(L, words[k], strlen(words[k]), "=chunk") == LUA_OK)
            (void)(strcmp(words[1], "pcall") == 0 ? lua_pcall(L, 0, 1, 0) : gpuops_call(L, 0, 1));
        if (has_watchdog)
            pthread_join(watchdog, NULL);
        puts(luaL_tolstring(L, -1, NULL));
        lua_settop(L, 0);
        if (interrupts_afterwards)
            gpuops_interrupt(L);
    }
    lua_close(L);
    return 0;
}
