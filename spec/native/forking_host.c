/* forking_host FORKS WORK CHILD: forks that many times while another thread's state runs the code
 * WORK again and again. Each child runs the code CHILD in a new state. Prints how many succeeded.
 */
#include "gpuops.h"

#include <lauxlib.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only a process that hangs takes this long. */
enum { CHILD_SECONDS = 60, PARENT_SECONDS = 300 };

static atomic_bool is_done;

static void run(lua_State *L, const char *code) {
    if (luaL_dostring(L, code) != LUA_OK) {
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
        _exit(EXIT_FAILURE);
    }
}

static void *work(void *code) {
    lua_State *L = gpuops_newstate();
    while (!is_done)
        run(L, code);
    lua_close(L);
    return NULL;
}

static bool child_succeeds(const char *code) {
    pid_t child = fork();
    if (child == 0) {
        alarm(CHILD_SECONDS);
        run(gpuops_newstate(), code);
        _exit(EXIT_SUCCESS);
    }
    int ending;
    return child > 0 && waitpid(child, &ending, 0) == child && ending == 0;
}

int main(int count, char **words) {
    pthread_t worker;
    if (count != 4 || pthread_create(&worker, NULL, work, words[2]) != 0)
        return EXIT_FAILURE;
    alarm(PARENT_SECONDS);
    long forks = strtol(words[1], NULL, 10), succeeded = 0;
    while (succeeded < forks && child_succeeds(words[3]))
        succeeded++;
    is_done = true;
    pthread_join(worker, NULL);
    printf("%ld\n", succeeded);
    return EXIT_SUCCESS;
}
