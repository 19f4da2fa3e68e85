#include "backend/cuda/nvrtc.h"

#include "backend/cuda/api.h"
#include "backend/flags.h"
#include "backend/library.h"
#include "base/embedded.h"
#include "base/files.h"
#include "base/word_list.h"

#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    NVRTC_FUNCTIONS(LIBRARY_MEMBER)
    int major, minor;
    Path file;
    Path headers; /* the toolkit's include folder; empty if there is none */
} Nvrtc;

static const char default_toolkit[] = "/usr/local/cuda";

static Nvrtc nvrtc;
static atomic_int preferred_major;
static char start_failure[1024];

static void *open_file(const char *file) {
    return dlopen(file, RTLD_LAZY | RTLD_LOCAL);
}

static void *open_in_toolkit(const char *toolkit, const char *file) {
    Path pattern;
    glob_t matches = {0};
    void *library = NULL;
    path_format(&pattern, "%s/{lib64,lib,targets/*/lib}/%s", toolkit, file);
    if (glob(pattern.text, GLOB_BRACE, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc && !library; i++)
            library = open_file(matches.gl_pathv[i]);
    globfree(&matches);
    return library;
}

/* A NULL toolkit stands for the loader's path. */
static void *open_newest(const char *toolkit, const char *name, int newest, int oldest) {
    void *library = NULL;
    for (int major = newest; major >= oldest && !library; major--) {
        Path file;
        path_format(&file, "%s.so.%d", name, major);
        library = toolkit ? open_in_toolkit(toolkit, file.text) : open_file(file.text);
    }
    return library;
}

static void *search_for(const char *name, int newest, int oldest) {
    const char *home = environment_value("CUDA_HOME");
    void *library = home ? open_newest(home, name, newest, oldest) : NULL;
    if (!library)
        library = open_newest(NULL, name, newest, oldest);
    return library ? library : open_newest(default_toolkit, name, newest, oldest);
}

static void *search(int newest_major) {
    return search_for("libnvrtc", newest_major, NVRTC_OLDEST_MAJOR);
}

Status nvrtc_open_sibling(const char *name, int lag, void **library) {
    const char *home = environment_value("CUDA_HOME");
    if ((*library = search_for(name, nvrtc.major - lag, NVRTC_OLDEST_MAJOR - lag)))
        return STATUS_OK;
    return FAIL("%s.so.%d was not found in CUDA_HOME (%s), on the loader's path or in %s: install "
                "the package %s-%d-%d, or set CUDA_HOME to a toolkit that has it",
                name, nvrtc.major - lag, home ? home : "not set", default_toolkit, name,
                nvrtc.major, nvrtc.minor);
}

static bool adopt_headers(const char *toolkit, const char *folder) {
    Path path;
    return toolkit && realpath(path_format(&path, "%s/%s", toolkit, folder), nvrtc.headers.text);
}

/* NVRTC asks the loader for its builtins by name, which finds them only on the loader's path or
 * if they are open already. */
static void find_companions(void) {
    Dl_info origin;
    Path folder, builtins;
    if (dladdr((void *)nvrtc.nvrtcVersion, &origin))
        path_format(&nvrtc.file, "%s", origin.dli_fname);
    path_folder(&folder, nvrtc.file.text);
    open_file(path_format(&builtins, "%s/libnvrtc-builtins.so.%d.%d", folder.text, nvrtc.major,
                          nvrtc.minor));
    if (!adopt_headers(folder.text, "../include") &&
        !adopt_headers(environment_value("CUDA_HOME"), "include"))
        nvrtc.headers.text[0] = '\0';
}

static Status try_start(Nvrtc *table) {
    void *library = preferred_major < NVRTC_NEWEST_MAJOR ? search(preferred_major) : NULL;
    if (!library)
        library = search(NVRTC_NEWEST_MAJOR);
    const char *home = environment_value("CUDA_HOME"), *missing = NULL;
    if (!library)
        return FAIL("NVRTC (libnvrtc.so.%d or .%d) was not found in CUDA_HOME (%s), on the "
                    "loader's path or in %s: install it, or set CUDA_HOME to its toolkit",
                    NVRTC_NEWEST_MAJOR, NVRTC_OLDEST_MAJOR, home ? home : "not set",
                    default_toolkit);
    NVRTC_FUNCTIONS(LIBRARY_BIND)
    if (missing)
        return FAIL("the NVRTC that was found lacks %s", missing);
    table->nvrtcVersion(&table->major, &table->minor);
    find_companions();
    return STATUS_OK;
}

static void start_once(void) {
    if (try_start(&nvrtc) != STATUS_OK)
        snprintf(start_failure, sizeof start_failure, "%s", status_message());
}

Status nvrtc_start(int driver_major) {
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    preferred_major = driver_major;
    pthread_once(&started, start_once);
    return start_failure[0] ? FAIL("%s", start_failure) : STATUS_OK;
}

void nvrtc_version(int *major, int *minor) {
    *major = nvrtc.major;
    *minor = nvrtc.minor;
}

static Status check(nvrtcResult result) {
    return result == NVRTC_SUCCESS ? STATUS_OK
                                   : FAIL("NVRTC failed: %s", nvrtc.nvrtcGetErrorString(result));
}

Status nvrtc_choose_target(int capability, Target *target) {
    int count = 0, best = 0;
    TRY(check(nvrtc.nvrtcGetNumSupportedArchs(&count)));
    int *supported = calloc((size_t)count, sizeof *supported);
    if (!supported)
        return FAIL_HOST_MEMORY();
    nvrtc.nvrtcGetSupportedArchs(supported);
    for (int i = 0; i < count; i++)
        if (supported[i] <= capability && supported[i] > best)
            best = supported[i];
    free(supported);
    if (best == 0)
        return FAIL("a GPU of compute capability %d.%d is too old for NVRTC %d.%d (%s): set "
                    "CUDA_HOME to an older toolkit",
                    capability / 10, capability % 10, nvrtc.major, nvrtc.minor, nvrtc.file.text);
    *target = (Target){best, best != capability};
    return STATUS_OK;
}

static const char *target_name(Target target, char name[static 32]) {
    snprintf(name, 32, "%s_%d", target.as_ptx ? "compute" : "sm", target.capability);
    return name;
}

void nvrtc_describe(Target target, Text *out) {
    char name[32];
    text_printf(out, "compiler: NVRTC %d.%d (%s), for %s\ntoolkit headers: %s\n", nvrtc.major,
                nvrtc.minor, nvrtc.file.text, target_name(target, name),
                nvrtc.headers.text[0] ? nvrtc.headers.text : "none");
}

static void add_own_flags(WordList *command, Target target, const Source *source) {
    char name[32];
    word_list_add(command, "-default-device");
    /* The prelude must name double4, which CUDA 13 deprecates, and no pragma reaches that. */
    word_list_add(command, "-diag-suppress=1444");
    if (!flag_given(source, FLAG_ARCHITECTURE))
        word_list_add_joined(command, "-arch=", target_name(target, name), "");
    if (!flag_given(source, FLAG_STANDARD))
        word_list_add(command, "-std=c++17");
    if (source->exact_rounding && !flag_given(source, FLAG_CONTRACTION))
        word_list_add(command, "--fmad=false");
    /* From 12.9 NVRTC starts the driver to keep a cache of its own, which would repeat ours. */
    if (nvrtc.major * 100 + nvrtc.minor >= 1209)
        word_list_add(command, "--no-cache");
}

static void add_user_flags(WordList *command, const Source *source) {
    Flag flag;
    for (int position = 0; flag_next(source, &position, &flag);) {
        if (flag.kind == FLAG_HOST_ONLY || flag.kind == FLAG_IGNORED)
            continue;
        if (flag.value)
            word_list_add_joined(command, flag.name, strlen(flag.name) == 2 ? "" : "=", flag.value);
        else
            word_list_add(command, flag.name);
    }
}

static void add_toolkit_folders(WordList *command) {
    if (!nvrtc.headers.text[0])
        return;
    word_list_add_joined(command, "-I", nvrtc.headers.text, "");
    word_list_add_joined(command, "-I", nvrtc.headers.text, "/cccl");
}

bool nvrtc_provides_header(const char *name) {
    Path path;
    const char *headers = nvrtc.headers.text;
    return headers[0] && (access(path_format(&path, "%s/%s", headers, name), R_OK) == 0 ||
                          access(path_format(&path, "%s/cccl/%s", headers, name), R_OK) == 0);
}

Status nvrtc_identify(Target target, Text *out) {
    /* NVRTC reports no patch level; the size of its file tells patch releases apart. */
    struct stat facts = {0};
    stat(nvrtc.file.text, &facts);
    text_printf(out, "NVRTC %d.%d %lld\n", nvrtc.major, nvrtc.minor, (long long)facts.st_size);
    WordList command = {0};
    add_own_flags(&command, target, &(Source){.exact_rounding = true});
    add_toolkit_folders(&command);
    text_append_bytes(out, command.characters.data, command.characters.length);
    Status status = text_status(&command.characters);
    word_list_free(&command);
    return status;
}

static Status create_program(const Source *source, nvrtcProgram *program) {
    size_t count = 0;
    while (embedded_device_files[count].name)
        count++;
    const char **names = calloc(2 * count + 1, sizeof *names);
    if (!names)
        return FAIL_HOST_MEMORY();
    const char **texts = names + count;
    for (size_t i = 0; i < count; i++) {
        names[i] = embedded_device_files[i].name;
        texts[i] = embedded_device_files[i].text;
    }
    nvrtcResult result =
        nvrtc.nvrtcCreateProgram(program, source->text, "kernel.cu", (int)count, texts, names);
    free(names);
    return check(result);
}

static Status fetch(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *),
                    nvrtcResult (*copy)(nvrtcProgram, char *), Text *out) {
    size_t size = 0;
    TRY(check(measure(program, &size)));
    if (size == 0)
        return STATUS_OK;
    char *bytes = malloc(size);
    if (!bytes)
        return FAIL_HOST_MEMORY();
    Status status = check(copy(program, bytes));
    if (status == STATUS_OK)
        text_append_bytes(out, bytes, size);
    free(bytes);
    return status == STATUS_OK ? text_status(out) : status;
}

/* As cuda/image.h reads them. */
static Status append_symbols(nvrtcProgram program, const Source *source, Text *binary) {
    if (source->name_count > 0)
        text_append_bytes(binary, "", 1);
    for (int index = source->name_count - 1; index >= 0; index--) {
        const char *symbol = NULL;
        TRY(check(nvrtc.nvrtcGetLoweredName(program, source->names[index], &symbol)));
        text_append_bytes(binary, symbol, strlen(symbol) + 1);
    }
    return text_status(binary);
}

static Status build(nvrtcProgram program, const Source *source, WordList *flags, Text *binary,
                    Text *log) {
    for (int index = 0; index < source->name_count; index++)
        TRY(check(nvrtc.nvrtcAddNameExpression(program, source->names[index])));
    TRY(word_list_finish(flags));
    nvrtcResult result =
        nvrtc.nvrtcCompileProgram(program, flags->count, (const char *const *)flags->words);
    TRY(fetch(program, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, log));
    log->length = strlen(text_string(log));
    TRY(check(result));
    TRY(fetch(program, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, binary));
    if (binary->length == 0)
        TRY(fetch(program, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, binary));
    return binary->length > 0 ? append_symbols(program, source, binary)
                              : FAIL("NVRTC produced no code with these options");
}

Status nvrtc_compile(Target target, const Source *source, Text *binary, Text *log) {
    nvrtcProgram program;
    TRY(create_program(source, &program));
    WordList flags = {0};
    add_own_flags(&flags, target, source);
    add_user_flags(&flags, source);
    add_toolkit_folders(&flags);
    Status status = build(program, source, &flags, binary, log);
    word_list_free(&flags);
    nvrtc.nvrtcDestroyProgram(&program);
    return status;
}
