/* Reads a small ELF file with one symbol, whole and then with each offset pointing far outside it,
 * and prints what the readers of compiled kernels find. It is built with their sources. */
#include "backend/cuda/image.h"

#include <stdio.h>

enum { STRINGS = 1, SYMBOLS, DATA, SECTION_COUNT };

static const size_t far_away = (size_t)1 << 44;

typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    Elf64_Sym symbol;
    char strings[24], data[8];
} File;

static const File whole = {
    .header = {.e_ident = ELFMAG,
               .e_shoff = offsetof(File, sections),
               .e_shnum = SECTION_COUNT,
               .e_shstrndx = STRINGS},
    .sections =
        {
            [STRINGS] = {.sh_offset = offsetof(File, strings)},
            [SYMBOLS] = {.sh_name = 1,
                         .sh_offset = offsetof(File, symbol),
                         .sh_size = sizeof(Elf64_Sym),
                         .sh_link = STRINGS},
            [DATA] = {.sh_type = SHT_PROGBITS, .sh_offset = offsetof(File, data)},
        },
    .symbol = {.st_name = 9, .st_shndx = DATA, .st_size = 6},
    .strings = "\0.symtab\0table",
    .data = "bytes",
};

static void show(const char *damage, File *file) {
    Text text = {.data = (char *)file, .length = sizeof *file - 1};
    ElfSymbol symbol;
    printf("%s:", damage);
    for (size_t k = 0; elf_symbol(&text, k, &symbol); k++)
        if (k == 0)
            printf(" '%s' holds %s", symbol.name, symbol.contents ? symbol.contents : "nothing");
    printf("\n");
}

#define SHOW_WITH(field, value)                                                                    \
    do {                                                                                           \
        File file = whole;                                                                         \
        file.field = (value);                                                                      \
        show(#field, &file);                                                                       \
    } while (0)

int main(void) {
    SHOW_WITH(header.e_type, ET_DYN);
    SHOW_WITH(header.e_shoff, far_away);
    SHOW_WITH(header.e_shstrndx, UINT16_MAX);
    SHOW_WITH(sections[SYMBOLS].sh_offset, far_away);
    SHOW_WITH(sections[SYMBOLS].sh_size, far_away);
    SHOW_WITH(sections[SYMBOLS].sh_link, UINT32_MAX);
    SHOW_WITH(symbol.st_name, UINT32_MAX);
    SHOW_WITH(symbol.st_value, far_away);
    SHOW_WITH(symbol.st_size, SIZE_MAX);

    char nothing[1] = "";
    const char *symbol;
    Status status = image_symbol_of(&(Image){.binary = {.data = nothing}}, 0, &symbol);
    printf("empty: %s\n", status == STATUS_OK ? symbol : status_message());
    return 0;
}
