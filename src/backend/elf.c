#include "backend/elf.h"

#include <string.h>

bool elf_is(const Text *file) {
    return file->length >= sizeof(Elf64_Ehdr) && memcmp(file->data, ELFMAG, SELFMAG) == 0;
}

static const Elf64_Ehdr *header_of(const Text *file) {
    return (const Elf64_Ehdr *)file->data;
}

static const Elf64_Shdr *section_at(const Text *file, size_t index) {
    return (const Elf64_Shdr *)(file->data + header_of(file)->e_shoff) + index;
}

static const char *string_at(const Text *file, size_t table, size_t offset) {
    return file->data + section_at(file, table)->sh_offset + offset;
}

static const char *name_of(const Text *file, const Elf64_Shdr *section) {
    return string_at(file, header_of(file)->e_shstrndx, section->sh_name);
}

static const Elf64_Shdr *section_named(const Text *file, const char *name) {
    for (size_t index = 0; elf_is(file) && index < header_of(file)->e_shnum; index++)
        if (strcmp(name_of(file, section_at(file, index)), name) == 0)
            return section_at(file, index);
    return NULL;
}

bool elf_symbol(const Text *file, size_t index, ElfSymbol *symbol) {
    const Elf64_Shdr *table = section_named(file, ".symtab");
    if (!table || index >= table->sh_size / sizeof(Elf64_Sym))
        return false;
    const Elf64_Sym *entry = (const Elf64_Sym *)(file->data + table->sh_offset) + index;
    const Elf64_Shdr *home =
        section_at(file, entry->st_shndx < header_of(file)->e_shnum ? entry->st_shndx : SHN_UNDEF);
    *symbol = (ElfSymbol){.name = string_at(file, table->sh_link, entry->st_name),
                          .section = name_of(file, home),
                          .type = ELF64_ST_TYPE(entry->st_info),
                          .value = entry->st_value,
                          .bytes = entry->st_size};
    if (home->sh_type == SHT_PROGBITS && symbol->type != STT_TLS)
        symbol->contents = file->data + home->sh_offset + (entry->st_value - home->sh_addr);
    return true;
}

bool elf_find(const Text *file, const char *name, ElfSymbol *symbol) {
    for (size_t index = 0; elf_symbol(file, index, symbol); index++)
        if (strcmp(symbol->name, name) == 0)
            return true;
    return false;
}

bool elf_refers_to(const Text *file, const ElfSymbol *function, size_t index) {
    const Elf64_Shdr *section = section_named(file, ".rela.text");
    for (size_t k = 0; section && k < section->sh_size / sizeof(Elf64_Rela); k++) {
        const Elf64_Rela *use = (const Elf64_Rela *)(file->data + section->sh_offset) + k;
        if (ELF64_R_SYM(use->r_info) == index && use->r_offset - function->value < function->bytes)
            return true;
    }
    return false;
}
