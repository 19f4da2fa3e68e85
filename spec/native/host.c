/* What a host program may do around gpuops. Each is a Lua function for package.loadlib. One that
 * returns 1 gives back its last argument, so none needs Lua's headers. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns its argument in the child, and nothing in the parent once the child has ended well. */
int in_child(void *state) {
    (void)state;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        return 1;
    }
    int ending;
    if (child < 0 || waitpid(child, &ending, 0) != child || ending != 0)
        abort();
    return 0;
}

int ignore_children(void *state) {
    (void)state;
    signal(SIGCHLD, SIG_IGN);
    return 0;
}

static void reap(int number) {
    (void)number;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

int reap_children(void *state) {
    (void)state;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap}, NULL);
    return 0;
}
