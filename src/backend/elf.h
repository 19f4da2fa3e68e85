/* Reads the symbols of what the compilers produce: objects, libraries and CUBINs. Whatever the file
 * holds, nothing outside it is read. */
#ifndef GPUOPS_BACKEND_ELF_H
#define GPUOPS_BACKEND_ELF_H

#include "base/text.h"

#include <elf.h>

typedef struct {
    const char *name;
    const char *section;  /* "" for an undefined symbol */
    const char *contents; /* NULL where the file holds none */
    int type;             /* STT_OBJECT, STT_TLS, ... */
    size_t value, bytes;
} ElfSymbol;

bool elf_is(const Text *file);

/* False past the last. */
bool elf_symbol(const Text *file, size_t index, ElfSymbol *symbol);

/* A place in a library's code, and the number of the symbol that it refers to. False past the last.
 * The library must have been linked with --emit-relocs. */
bool elf_reference(const Text *file, size_t index, size_t *place, size_t *symbol);

#endif
