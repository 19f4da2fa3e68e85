#include "backend/cpu/process.h"

#include "base/word_list.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_program(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && access(path, X_OK) == 0;
}

bool program_find(const char *name, Path *path) {
    if (strchr(name, '/'))
        return is_program(path_format(path, "%s", name));
    const char *folders = environment_value("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin"; *folders; folders += *folders == ':') {
        int length = (int)strcspn(folders, ":");
        if (length > 0 && is_program(path_format(path, "%.*s/%s", length, folders, name)))
            return true;
        folders += length;
    }
    return false;
}

static Status plain_environment(const char *folder, WordList *variables) {
    word_list_add_joined(variables, "TMPDIR=", folder, "");
    word_list_add(variables, "LC_ALL=C");
    /* GCC finds its own stages through PATH. */
    if (!environment_value("PATH"))
        word_list_add(variables, "PATH=/bin:/usr/bin");
    for (char **variable = environ; variable && *variable; variable++)
        if (!string_starts_with(*variable, "LC_ALL=") && !string_starts_with(*variable, "TMPDIR="))
            word_list_add(variables, *variable);
    return word_list_finish(variables);
}

/* Returns an error number. The child inherits none of the host's choices about signals. */
static int spawn(char *const *words, char *const *variables, const char *output_file,
                 pid_t *child) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error)
        error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output_file,
                                                 O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    if (!error)
        error = posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    if (!error)
        error = posix_spawnp(child, words[0], &actions, &attributes, words, variables);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

Status program_run(char *const *words, const char *folder, const char *output_file, int *ending) {
    WordList variables = {0};
    pid_t child = 0;
    int error = plain_environment(folder, &variables) == STATUS_OK
                    ? spawn(words, variables.words, output_file, &child)
                    : ENOMEM;
    word_list_free(&variables);
    if (error)
        return FAIL("cannot run %s: %s", words[0], strerror(error));
    if (TEMP_FAILURE_RETRY(waitpid(child, ending, 0)) < 0)
        *ending = 0;
    return STATUS_OK;
}
