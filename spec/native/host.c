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

static void tell_sender(int number, siginfo_t *facts, void *context) {
    (void)number, (void)context;
    if (facts->si_pid == getpid())
        puts("from itself");
}

int handle_termination(void *state) {
    (void)state;
    sigaction(SIGTERM, &(struct sigaction){.sa_sigaction = tell_sender, .sa_flags = SA_SIGINFO},
              NULL);
    return 0;
}

/* Without SA_SIGINFO, the handler would be given facts that nothing has filled in. */
int terminate_itself(void *state) {
    (void)state;
    struct sigaction handler;
    sigaction(SIGTERM, NULL, &handler);
    if (handler.sa_flags & SA_SIGINFO)
        (void)raise(SIGTERM);
    return 0;
}
