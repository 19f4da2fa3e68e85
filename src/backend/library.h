/* Fills a table of function pointers from a library opened at run time.
 *
 * A library is declared as one list of X(result, name, symbol, (parameters)). */
#ifndef GPUOPS_BACKEND_LIBRARY_H
#define GPUOPS_BACKEND_LIBRARY_H

#include "base/status.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declarator */
#define LIBRARY_MEMBER(result, name, symbol, parameters) result(*name) parameters;

/* A statement that expects `table`, `library`, and `missing` to receive an absent symbol. */
#define LIBRARY_BIND(result, name, symbol, parameters)                                             \
    table->name = (__typeof__(table->name))library_symbol(library, #symbol, &missing);

static inline void *library_symbol(void *library, const char *symbol, const char **missing) {
    void *address = dlsym(library, symbol);
    if (!address)
        *missing = symbol;
    return address;
}

/* One lock for the process, which survives a fork, around what a library cannot do on two threads
 * at once. */
void library_lock(void);
void library_unlock(void);

/* Runs `open` under that lock, unless it has succeeded before. */
Status library_open_once(atomic_bool *is_open, Status (*open)(void));

/* Defines `Status opener(void)`, which fills the table `functions` when it first succeeds. `LOAD`
 * is a call that gives a Status and sets `library`; `BINDINGS` are LIBRARY_BIND statements. */
/* NOLINTBEGIN(bugprone-macro-parentheses): BINDINGS are statements */
#define LIBRARY_DEFINE_OPENER(opener, functions, title, LOAD, BINDINGS)                            \
    static Status opener##_now(void) {                                                             \
        __typeof__(functions) *table = &(functions);                                               \
        const char *missing = NULL;                                                                \
        void *library = NULL;                                                                      \
        TRY(LOAD);                                                                                 \
        BINDINGS                                                                                   \
        return missing ? FAIL("the %s that was found lacks %s", title, missing) : STATUS_OK;       \
    }                                                                                              \
    Status opener(void) {                                                                          \
        static atomic_bool is_open;                                                                \
        return library_open_once(&is_open, opener##_now);                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Whether the loader's complaint is that the file is not there, rather than that it is damaged or
 * needs another that is missing. */
static inline bool library_is_absent(const char *file, const char *complaint) {
    size_t length = strlen(file);
    return strncmp(complaint, file, length) == 0 && complaint[length] == ':' &&
           strstr(complaint, strerror(ENOENT));
}

#endif
