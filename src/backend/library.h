/* Fills a table of function pointers from a library opened at run time.
 *
 * A library is declared as one list of X(result, name, symbol, (parameters)). */
#ifndef GPUOPS_BACKEND_LIBRARY_H
#define GPUOPS_BACKEND_LIBRARY_H

#include "base/status.h"

#include <dlfcn.h>
#include <stdatomic.h>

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

#endif
