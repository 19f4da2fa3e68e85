#include "backend/cuda/nvrtc.h"

#include "backend/cuda/nvrtc_signals.h"
#include "backend/flags.h"
#include "base/embedded.h"
#include "base/lock.h"
#include "base/word_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static Status check(const Nvrtc *nvrtc, nvrtcResult result) {
    return result == NVRTC_SUCCESS ? STATUS_OK
                                   : FAIL("NVRTC failed: %s", nvrtc->nvrtcGetErrorString(result));
}

static const char *target_name(Target target, char name[static 32]) {
    snprintf(name, 32, "%s_%d", target.as_ptx ? "compute" : "sm", target.capability);
    return name;
}

void nvrtc_describe(Target target, Text *out) {
    const Nvrtc *nvrtc = target.compiler;
    char name[32];
    text_printf(out, "compiler: NVRTC %d.%d (%s), for %s\ntoolkit headers: %s\n", nvrtc->major,
                nvrtc->minor, nvrtc->file.text, target_name(target, name),
                nvrtc->headers.text[0] ? nvrtc->headers.text : "none");
}

static void add_own_flags(WordList *command, Target target, const Source *source) {
    const Nvrtc *nvrtc = target.compiler;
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
    if (nvrtc_has_cache(nvrtc)) /* which would repeat ours */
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

static void add_toolkit_folders(const Nvrtc *nvrtc, WordList *command) {
    if (!nvrtc->headers.text[0])
        return;
    word_list_add_joined(command, "-I", nvrtc->headers.text, "");
    word_list_add_joined(command, "-I", nvrtc->headers.text, "/cccl");
}

bool nvrtc_provides_header(Target target, const char *name) {
    Path path;
    const char *headers = target.compiler->headers.text;
    return headers[0] && (access(path_format(&path, "%s/%s", headers, name), R_OK) == 0 ||
                          access(path_format(&path, "%s/cccl/%s", headers, name), R_OK) == 0);
}

Status nvrtc_identify(Target target, Text *out) {
    const Nvrtc *nvrtc = target.compiler;
    /* NVRTC reports no patch level; the size of its file tells patch releases apart. */
    struct stat facts = {0};
    stat(nvrtc->file.text, &facts);
    text_printf(out, "NVRTC %d.%d %lld\n", nvrtc->major, nvrtc->minor, (long long)facts.st_size);
    WordList command = {0};
    add_own_flags(&command, target, &(Source){.exact_rounding = true});
    add_toolkit_folders(nvrtc, &command);
    text_append_bytes(out, command.characters.data, command.characters.length);
    Status status = text_status(&command.characters);
    word_list_free(&command);
    return status;
}

static bool is_float_shim(const char *name) {
    return strcmp(name, "cuda_fp16.h") == 0 || strcmp(name, "cuda_bf16.h") == 0;
}

/* What the text finds declared. The fewer declarations, the sooner it compiles. */
typedef enum {
    DECLARES_LEAST, /* no textures, and nothing of CUDA's runtime */
    DECLARES_USUAL,
    DECLARES_TOOLKIT_FLOATS, /* the toolkit's 16-bit floats, in place of ours */
} Declares;

static Status create_program(const Nvrtc *nvrtc, const Source *source, Declares declares,
                             nvrtcProgram *program) {
    size_t count = 0;
    while (embedded_device_files[count].name)
        count++;
    const char **names = calloc(2 * count + 1, sizeof *names);
    if (!names)
        return FAIL_HOST_MEMORY();
    const char **texts = names + count;
    int given = 0;
    for (const EmbeddedFile *file = embedded_device_files; file->name; file++) {
        names[given] = file->name;
        texts[given] = file->text;
        given += declares != DECLARES_TOOLKIT_FLOATS || !is_float_shim(file->name);
    }
    nvrtcResult result =
        nvrtc->nvrtcCreateProgram(program, source->text, "kernel.cu", given, texts, names);
    free(names);
    return check(nvrtc, result);
}

static Status fetch(const Nvrtc *nvrtc, nvrtcProgram program,
                    nvrtcResult (*measure)(nvrtcProgram, size_t *),
                    nvrtcResult (*copy)(nvrtcProgram, char *), Text *out) {
    size_t size = 0;
    TRY(check(nvrtc, measure(program, &size)));
    if (size == 0)
        return STATUS_OK;
    char *bytes = malloc(size);
    if (!bytes)
        return FAIL_HOST_MEMORY();
    Status status = check(nvrtc, copy(program, bytes));
    if (status == STATUS_OK)
        text_append_bytes(out, bytes, size);
    free(bytes);
    return status == STATUS_OK ? text_status(out) : status;
}

/* As cuda/image.h reads them. */
static Status append_symbols(const Nvrtc *nvrtc, nvrtcProgram program, const Source *source,
                             Text *binary) {
    if (source->name_count > 0)
        text_append_bytes(binary, "", 1);
    for (int index = source->name_count - 1; index >= 0; index--) {
        const char *symbol = NULL;
        TRY(check(nvrtc, nvrtc->nvrtcGetLoweredName(program, source->names[index], &symbol)));
        text_append_bytes(binary, symbol, strlen(symbol) + 1);
    }
    return text_status(binary);
}

static Status build(const Nvrtc *nvrtc, nvrtcProgram program, const Source *source, WordList *flags,
                    Text *binary, Text *log) {
    for (int index = 0; index < source->name_count; index++)
        TRY(check(nvrtc, nvrtc->nvrtcAddNameExpression(program, source->names[index])));
    TRY(word_list_finish(flags));
    nvrtcResult result =
        nvrtc->nvrtcCompileProgram(program, flags->count, (const char *const *)flags->words);
    TRY(fetch(nvrtc, program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, log));
    log->length = strlen(text_string(log));
    TRY(check(nvrtc, result));
    TRY(fetch(nvrtc, program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, binary));
    if (binary->length == 0)
        TRY(fetch(nvrtc, program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, binary));
    return binary->length > 0 ? append_symbols(nvrtc, program, source, binary)
                              : FAIL("NVRTC produced no code with these options");
}

static Status compile_once(Target target, const Source *source, Declares declares, Text *binary,
                           Text *log) {
    const Nvrtc *nvrtc = target.compiler;
    nvrtcProgram program;
    TRY(create_program(nvrtc, source, declares, &program));
    WordList flags = {0};
    add_own_flags(&flags, target, source);
    if (declares == DECLARES_LEAST)
        word_list_add(&flags, "--minimal");
    if (declares == DECLARES_TOOLKIT_FLOATS)
        word_list_add(&flags, "-DGPUOPS_TOOLKIT_FLOATS");
    add_user_flags(&flags, source);
    add_toolkit_folders(nvrtc, &flags);
    Status status = build(nvrtc, program, source, &flags, binary, log);
    word_list_free(&flags);
    nvrtc->nvrtcDestroyProgram(&program);
    return status;
}

/* Text that misses a declaration fails, and is tried again. But text with directives or options of
 * its own could ask whether a macro is defined, and silently mean something else. */
static bool may_try_least(Target target, const Source *source) {
    if (target.compiler->major < 13 || source->option_count > 0 || source->is_raw)
        return false;
    for (const char *at = strchr(source->text, '#'); at; at = strchr(at + 1, '#'))
        if (!string_starts_with(at, "#line ") && !string_starts_with(at, "#include \"gpuops/"))
            return false;
    return true;
}

static bool may_need_toolkit_floats(Target target, const char *text) {
    bool is_narrow = strstr(text, "cuda_fp") || strstr(text, "cuda_bf16") ||
                     strstr(text, "float16.cuh") || strstr(text, "mma.h");
    return is_narrow && nvrtc_provides_header(target, "cuda_fp16.h");
}

/* Our 16-bit headers compile far sooner than the toolkit's, but have less. If the text fails with
 * both, the shorter complaint is the more likely to be about its own fault. */
static Status compile(Target target, const Source *source, Text *binary, Text *log) {
    if (may_try_least(target, source)) {
        Status status = compile_once(target, source, DECLARES_LEAST, binary, log);
        if (status == STATUS_OK || log->length == 0)
            return status;
        text_free(log);
    }
    Status status = compile_once(target, source, DECLARES_USUAL, binary, log);
    if (status == STATUS_OK || log->length == 0 || !may_need_toolkit_floats(target, source->text))
        return status;
    Text first_log = *log;
    *log = (Text){0};
    status = compile_once(target, source, DECLARES_TOOLKIT_FLOATS, binary, log);
    if (status == STATUS_OK || log->length < first_log.length) {
        text_free(&first_log);
        return status;
    }
    text_free(log);
    *log = first_log;
    return status;
}

/* NVRTC has locks of its own, and a child may want it for the emulator. */
Status nvrtc_compile(Target target, const Source *source, Text *binary, Text *log) {
    fork_defer();
    nvrtc_protect_signals(target.compiler);
    Status status = compile(target, source, binary, log);
    fork_allow();
    return status;
}
