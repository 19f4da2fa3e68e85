/* Finds and runs programs, with no shell. */
#ifndef GPUOPS_BACKEND_CPU_PROCESS_H
#define GPUOPS_BACKEND_CPU_PROCESS_H

#include "base/files.h"

/* Looks along PATH, unless the name has a slash. */
bool program_find(const char *name, Path *path);

/* Runs words[0] in the C locale, with `folder` as its TMPDIR and its output in a new file, and
 * waits for it. *ending is as from waitpid, and 0 where the host ignores SIGCHLD or reaps the child
 * first. */
Status program_run(char *const *words, const char *folder, const char *output_file, int *ending);

#endif
