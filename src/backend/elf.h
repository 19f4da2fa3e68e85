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

bool elf_find(const Text *file, const char *name, ElfSymbol *symbol);

/* Whether a library's function refers to the symbol at `index`. It must have been linked with
 * --emit-relocs. */
bool elf_refers_to(const Text *file, const ElfSymbol *function, size_t index);

#endif
