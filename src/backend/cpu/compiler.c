#include "backend/cpu/compiler.h"

#include "backend/cpu/process.h"
#include "backend/elf.h"
#include "backend/flags.h"
#include "backend/inspector.h"
#include "base/embedded.h"
#include "base/scratch.h"
#include "base/word_list.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* Without -fno-builtin, sin and cos of one value merge into sincos, which is not vectorised. */
static const char common_flags[] =
    "-std=c++17 -shared -fPIC -nostdlib -pipe -O2 -fno-math-errno -fno-trapping-math "
    "-ffp-contract=off -fno-builtin-sin -fno-builtin-cos -fno-builtin-sinf -fno-builtin-cosf "
    "-fno-exceptions -fno-rtti -fno-asynchronous-unwind-tables -fno-threadsafe-statics "
    "-fno-strict-aliasing -fwrapv -fvisibility=hidden -fdiagnostics-color=never";
/* g++ 12 can turn a loop that copies several structs into calls of memcpy in the wrong order. */
static const char gcc_flags[] =
    "-fno-tree-loop-distribute-patterns -fvect-cost-model=dynamic --param=vect-epilogues-nomask=0 "
    "-fno-diagnostics-show-caret "
    "-ftemplate-backtrace-limit=0 -fmax-errors=20 -fno-gnu-unique -fno-extern-tls-init -Wno-psabi";
static const char clang_flags[] = "-fno-caret-diagnostics -ftemplate-backtrace-limit=0 -Wno-psabi "
                                  "-Wno-pass-failed -Qunused-arguments";

HostLevel host_level(void) {
    HostLevel level = {1, false};
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("popcnt"))
        level.number = 2;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2"))
        level.number = 3;
    /* Before 2.35, glibc has vector forms of only six functions. */
    level.has_vector_math = strverscmp(gnu_get_libc_version(), "2.35") >= 0;
#endif
    return level;
}

/* The baseline is named too, since a compiler's own default may be higher. */
static const char *instruction_set_flag(HostLevel level) {
#ifdef __x86_64__
    static const char *const flags[] = {"-march=x86-64", "-march=x86-64-v2", "-march=x86-64-v3"};
    return flags[level.number - 1];
#else
    (void)level;
    return "";
#endif
}

/* Adds the words of $CXX, or the default compiler's name. */
static Status add_compiler(WordList *command) {
    static const char advice[] = "the cpu device needs one to build kernels: install the package "
                                 "g++, or set CXX";
    const char *setting = environment_value("CXX");
    Path path;
    word_list_add_split(command, setting ? setting : "");
    if (command->count == 0) {
        if (!program_find("g++", &path) && !program_find("c++", &path))
            return FAIL("no C++ compiler: neither g++ nor c++ is on PATH; %s", advice);
        word_list_add(command, path.text);
    }
    TRY(word_list_finish(command));
    if (!program_find(command->words[0], &path))
        return FAIL("no C++ compiler: CXX names \"%s\", which was not found; %s", command->words[0],
                    advice);
    return STATUS_OK;
}

/* A line for each program among the words (there are two in "ccache g++"), which changes when the
 * program is upgraded. */
static void fingerprint_programs(const WordList *command, Text *out) {
    for (int i = 0; i < command->count; i++) {
        Path path, resolved;
        struct stat facts;
        if (command->words[i][0] != '-' && program_find(command->words[i], &path) &&
            realpath(path.text, resolved.text) && stat(resolved.text, &facts) == 0)
            text_printf(out, "%s %s %lld %lld\n", basename(path.text), basename(resolved.text),
                        (long long)facts.st_size, (long long)facts.st_mtime);
    }
}

static Status start_command(WordList *command, HostLevel level, Text *fingerprint) {
    TRY(add_compiler(command));
    fingerprint_programs(command, fingerprint);
    word_list_add_split(command, common_flags);
    word_list_add_split(command,
                        strstr(text_string(fingerprint), "clang") ? clang_flags : gcc_flags);
    word_list_add_split(command, instruction_set_flag(level));
    if (level.has_vector_math)
        word_list_add(command, "-DGPUOPS_VECTOR_MATH");
    return text_status(fingerprint);
}

static void add_libraries(WordList *command, HostLevel level) {
    word_list_add_split(command, "-Wl,-z,defs -Wl,--as-needed");
    if (level.has_vector_math)
        word_list_add(command, "-lmvec");
    word_list_add_split(command, "-lm -lc -lgcc");
}

void host_compiler_describe(Text *out) {
    WordList command = {0};
    if (add_compiler(&command) == STATUS_OK) {
        text_append(out, "compiler:");
        for (int i = 0; i < command.count; i++)
            text_printf(out, " %s", command.words[i]);
        text_printf(out, " %s\n", instruction_set_flag(host_level()));
    } else {
        text_printf(out, "compiler: %s\n", status_message());
    }
    text_printf(out, "vector math: %s (glibc %s)\n", host_level().has_vector_math ? "yes" : "no",
                gnu_get_libc_version());
    word_list_free(&command);
}

Status host_compiler_identify_for(HostLevel level, Text *out) {
    WordList command = {0};
    Text fingerprint = {0};
    Status status = start_command(&command, level, &fingerprint);
    add_libraries(&command, level);
    text_printf(out, "%sglibc %s\n", text_string(&fingerprint), gnu_get_libc_version());
    text_append_bytes(out, command.characters.data, command.characters.length);
    text_free(&fingerprint);
    word_list_free(&command);
    return status;
}

static Status add_user_flags(WordList *command, const Source *source, Text *log) {
    static const char *const prefixes[] = {
        [FLAG_DEFINE] = "-D",         [FLAG_UNDEFINE] = "-U",
        [FLAG_INCLUDE_FOLDER] = "-I", [FLAG_INCLUDE_FILE] = "--include=",
        [FLAG_STANDARD] = "-std=",    [FLAG_UNKNOWN] = NULL,
    };
    Flag flag;
    for (int position = 0; flag_next(source, &position, &flag);) {
        if (prefixes[flag.kind])
            word_list_add_joined(command, prefixes[flag.kind], flag.value, "");
        if (flag.kind == FLAG_HOST_ONLY)
            word_list_add(command, flag.name);
        if (flag.kind == FLAG_UNKNOWN) {
            text_printf(log, "error: unrecognized option %s\n", flag.name);
            return FAIL("unrecognized option %s", flag.name);
        }
    }
    return STATUS_OK;
}

static Status write_input(const char *folder, const char *name, const char *text, size_t length) {
    Path file, parent;
    path_format(&file, "%s/%s", folder, name);
    if ((strchr(name, '/') && !make_folders(path_folder(&parent, file.text))) ||
        !file_fill(open(file.text, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR), text, length))
        return FAIL("cannot write %s: %s", file.text, strerror(errno));
    return STATUS_OK;
}

static Status write_inputs(const char *folder, const Source *source) {
    for (const EmbeddedFile *file = embedded_device_files; file->name; file++)
        TRY(write_input(folder, file->name, file->text, file->length));
    return write_input(folder, "kernel.cpp", source->text, strlen(source->text));
}

/* Leaves out the folder, so that headers go by the names they are included by. */
static void read_log(const char *folder, Text *log) {
    Path path;
    Text raw = {0};
    file_read(path_format(&path, "%s/log", folder), &raw);
    const char *prefix = path_format(&path, "%s/", folder), *rest = text_string(&raw);
    for (const char *found; (found = strstr(rest, prefix)); rest = found + strlen(prefix))
        text_append_bytes(log, rest, (size_t)(found - rest));
    text_append(log, rest);
    text_free(&raw);
}

/* Makes the file `output` in the folder from what the command names, and reads it. */
static Status run_compiler(WordList *command, const char *folder, const char *output, Text *binary,
                           Text *log) {
    Path path;
    int ending;
    word_list_add(command, "-o");
    word_list_add_joined(command, folder, "/", output);
    TRY(word_list_finish(command));
    TRY(program_run(command->words, folder, path_format(&path, "%s/log", folder), &ending));
    if (WIFSIGNALED(ending))
        return FAIL("the compiler %s was stopped: %s", command->words[0],
                    strsignal(WTERMSIG(ending)));
    read_log(folder, log);
    if (ending != 0 || !file_read(path_format(&path, "%s/%s", folder, output), binary))
        return binary->failed || log->failed
                   ? FAIL_HOST_MEMORY()
                   : FAIL("the compiler %s produced no library", command->words[0]);
    return STATUS_OK;
}

/* Every `extern __shared__` array, however it is spelt, is an undefined thread-local symbol. */
static void print_dynamic_shared(const Text *object, Text *out) {
    text_append(out, ".section .note.GNU-stack, \"\", %progbits\n"
                     ".section .tbss, \"awT\", %nobits\n.balign 128\n");
    size_t bytes = 0;
    ElfSymbol symbol;
    for (size_t k = 0; elf_symbol(object, k, &symbol); k++)
        if (symbol.type == STT_TLS && !symbol.section[0]) {
            const char *name = symbol.name;
            text_printf(out, ".globl %s\n.hidden %s\n%s:\n", name, name, name);
            bytes = IMITATED_SHARED_BYTES;
        }
    if (bytes > 0)
        text_printf(out, ".zero %zu\n", bytes);
}

static Status link_raw(const char *folder, HostLevel level, WordList *command, const Text *assembly,
                       Text *binary, Text *log) {
    TRY(text_status(assembly));
    TRY(write_input(folder, "shared.s", assembly->data, assembly->length));
    TRY(add_compiler(command));
    word_list_add_split(command, "-shared -nostdlib -Wl,--emit-relocs");
    word_list_add_joined(command, folder, "/kernel.o", "");
    word_list_add_joined(command, folder, "/shared.s", "");
    add_libraries(command, level);
    return run_compiler(command, folder, "kernel.so", binary, log);
}

static Status compile_raw(const char *folder, HostLevel level, WordList *command, Text *binary,
                          Text *log) {
    Text object = {0}, assembly = {0};
    WordList linker = {0};
    /* Once GCC has merged two stores to threadIdx it takes it for aliased, and in later kernels
     * writes it for every thread. */
    word_list_add_split(command, "-c -fno-tree-slp-vectorize");
    Status status = run_compiler(command, folder, "kernel.o", &object, log);
    if (status == STATUS_OK) {
        print_dynamic_shared(&object, &assembly);
        status = link_raw(folder, level, &linker, &assembly, binary, log);
    }
    word_list_free(&linker);
    text_free(&object);
    text_free(&assembly);
    return status;
}

static Status compile_in(const char *folder, HostLevel level, WordList *command,
                         const Source *source, Text *binary, Text *log) {
    word_list_add_joined(command, "-I", folder, "");
    word_list_add_split(command, "-iquote .");
    TRY(add_user_flags(command, source, log));
    word_list_add_joined(command, folder, "/kernel.cpp", "");
    TRY(write_inputs(folder, source));
    if (source->is_raw)
        return compile_raw(folder, level, command, binary, log);
    add_libraries(command, level);
    return run_compiler(command, folder, "kernel.so", binary, log);
}

/* The inner folder's name never comes again, so the compiler of a killed process, which may still
 * be running, cannot write into a later one's. */
static Status compile_with(HostLevel level, WordList *command, const Source *source, Text *binary,
                           Text *log) {
    Scratch scratch = {0};
    Path folder;
    bool is_made = scratch_folder(&scratch) &&
                   *path_format(&folder, "%s/XXXXXX", scratch.path.text) && mkdtemp(folder.text);
    Status status =
        is_made ? compile_in(folder.text, level, command, source, binary, log)
                : FAIL("cannot make a folder to compile in under %s (TMPDIR names another): %s",
                       temporary_folder(), strerror(errno));
    scratch_release(&scratch);
    return status;
}

Status host_compile_for(HostLevel level, const Source *source, Text *binary, Text *log) {
    WordList command = {0};
    Text fingerprint = {0};
    Status status = start_command(&command, level, &fingerprint);
    if (status == STATUS_OK)
        status = compile_with(level, &command, source, binary, log);
    text_free(&fingerprint);
    word_list_free(&command);
    return status;
}

Status host_compiler_identify(Device *device, Text *out) {
    (void)device;
    return host_compiler_identify_for(host_level(), out);
}

Status host_compile(Device *device, const Source *source, Text *binary, Text *log) {
    (void)device;
    return host_compile_for(host_level(), source, binary, log);
}
