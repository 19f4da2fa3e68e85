#include "backend/flags.h"

#include <string.h>

typedef struct {
    const char *long_name, *short_name;
    FlagKind kind;
} Spelling;

static const Spelling with_value[] = {
    {"--define-macro", "-D", FLAG_DEFINE},
    {"--undefine-macro", "-U", FLAG_UNDEFINE},
    {"--include-path", "-I", FLAG_INCLUDE_FOLDER},
    {"--pre-include", "-include", FLAG_INCLUDE_FILE},
    {"--std", "-std", FLAG_STANDARD},
    {"--gpu-architecture", "-arch", FLAG_ARCHITECTURE},
    {"--fmad", "-fmad", FLAG_CONTRACTION},
    {"--ftz", "-ftz", FLAG_CUDA_ONLY},
    {"--prec-div", "-prec-div", FLAG_CUDA_ONLY},
    {"--prec-sqrt", "-prec-sqrt", FLAG_CUDA_ONLY},
    {"--maxrregcount", "-maxrregcount", FLAG_CUDA_ONLY},
    {"--ptxas-options", "-Xptxas", FLAG_CUDA_ONLY},
    {"--relocatable-device-code", "-rdc", FLAG_CUDA_ONLY},
    {"--dopt", "-dopt", FLAG_CUDA_ONLY},
    {"--Ofast-compile", "-Ofc", FLAG_CUDA_ONLY},
    {"--split-compile", "-split-compile", FLAG_CUDA_ONLY},
    {"--optimization-info", "-opt-info", FLAG_CUDA_ONLY},
    {"--diag-error", "-diag-error", FLAG_CUDA_ONLY},
    {"--diag-suppress", "-diag-suppress", FLAG_CUDA_ONLY},
    {"--diag-warn", "-diag-warn", FLAG_CUDA_ONLY},
    {"--builtin-move-forward", "-builtin-move-forward", FLAG_CUDA_ONLY},
    {"--builtin-initializer-list", "-builtin-initializer-list", FLAG_CUDA_ONLY},
    {"--jump-table-density", "-jtd", FLAG_CUDA_ONLY},
    {"--compiler-options", "-Xcompiler", FLAG_IGNORED},
    {"--compiler-bindir", "-ccbin", FLAG_IGNORED},
    {"--generate-code", "-gencode", FLAG_IGNORED},
    {"--gpu-code", "-code", FLAG_IGNORED},
    {NULL, NULL, FLAG_UNKNOWN},
};

static const Spelling without_value[] = {
    {"--generate-line-info", "-lineinfo", FLAG_CUDA_ONLY},
    {"--device-debug", "-G", FLAG_CUDA_ONLY},
    {"--use_fast_math", "-use_fast_math", FLAG_CUDA_ONLY},
    {"--extra-device-vectorization", "-extra-device-vectorization", FLAG_CUDA_ONLY},
    {"--device-as-default-execution-space", "-default-device", FLAG_CUDA_ONLY},
    {"--device-int128", "-device-int128", FLAG_CUDA_ONLY},
    {"--restrict", "-restrict", FLAG_CUDA_ONLY},
    {"--minimal", "-minimal", FLAG_CUDA_ONLY},
    {"--disable-warnings", "-w", FLAG_CUDA_ONLY},
    {"--Wno-deprecated-gpu-targets", "-Wno-deprecated-gpu-targets", FLAG_CUDA_ONLY},
    {"--extensible-whole-program", "-ewp", FLAG_CUDA_ONLY},
    {"--no-source-include", "-no-source-include", FLAG_CUDA_ONLY},
    {"--expt-relaxed-constexpr", "-expt-relaxed-constexpr", FLAG_IGNORED},
    {"--expt-extended-lambda", "-expt-extended-lambda", FLAG_IGNORED},
    {"--extended-lambda", "-extended-lambda", FLAG_IGNORED},
    {"--m64", "-m64", FLAG_IGNORED},
    /* These would change the floating-point mode of the whole process. */
    {"--fast-math", "-ffast-math", FLAG_IGNORED},
    {"--optimize=fast", "-Ofast", FLAG_IGNORED},
    {"--unsafe-math-optimizations", "-funsafe-math-optimizations", FLAG_IGNORED},
    {NULL, NULL, FLAG_UNKNOWN},
};

/* What follows `name` in "name", "name=value", "name value" or "-Xvalue"; NULL for another flag. */
static const char *after_name(const char *word, const char *name) {
    size_t length = strlen(name);
    if (strncmp(word, name, length) != 0)
        return NULL;
    const char *rest = word + length;
    return !*rest || *rest == '=' || *rest == ' ' || length == 2 ? rest + strspn(rest, "= ") : NULL;
}

static Flag parse_flag(const char *word) {
    for (const Spelling *known = with_value; known->long_name; known++) {
        const char *value = after_name(word, known->long_name);
        if (value)
            return (Flag){known->kind, known->long_name, value};
        value = after_name(word, known->short_name);
        if (value)
            return (Flag){known->kind, known->short_name, value};
    }
    for (const Spelling *known = without_value; known->long_name; known++)
        if (strcmp(word, known->long_name) == 0 || strcmp(word, known->short_name) == 0)
            return (Flag){known->kind, word, NULL};
    /* A comma, as in -Wp,-ffast-math, would hand any flag at all to a stage of the compiler. */
    bool for_host = word[0] == '-' && word[1] && strchr("OWg", word[1]) && !strchr(word, ',');
    return (Flag){for_host ? FLAG_HOST_ONLY : FLAG_UNKNOWN, word, NULL};
}

static bool is_before_cpp17(const char *standard) {
    const char *year = strstr(standard, "++");
    return year && strlen(year) == 4 && strstr("++98 ++03 ++0x ++11 ++1y ++14", year);
}

bool flag_next(const Source *source, int *position, Flag *flag) {
    if (*position >= source->option_count)
        return false;
    *flag = parse_flag(source->options[(*position)++]);
    if (flag->value && !*flag->value && *position < source->option_count)
        flag->value = source->options[(*position)++];
    if (flag->value && !*flag->value)
        *flag = (Flag){FLAG_UNKNOWN, flag->name, NULL};
    if (flag->kind == FLAG_STANDARD && flag->value && is_before_cpp17(flag->value))
        flag->kind = FLAG_IGNORED;
    return true;
}

bool flag_given(const Source *source, FlagKind kind) {
    Flag flag;
    for (int position = 0; flag_next(source, &position, &flag);)
        if (flag.kind == kind)
            return true;
    return false;
}
