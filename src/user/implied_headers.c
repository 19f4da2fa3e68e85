#include "user/implied_headers.h"

#include "base/embedded.h"
#include "user/outline.h"

#include <stdio.h>

enum { LONGEST_NAME = 64 };

static const char traits[] =
    "is_same is_same_v enable_if enable_if_t conditional conditional_t true_type false_type "
    "integral_constant is_integral is_integral_v is_floating_point is_floating_point_v is_signed "
    "is_signed_v is_unsigned is_unsigned_v is_arithmetic is_arithmetic_v make_signed make_signed_t "
    "make_unsigned make_unsigned_t remove_cv remove_cv_t remove_const remove_const_t "
    "remove_reference remove_reference_t remove_pointer decay decay_t common_type common_type_t";

static const struct {
    const char *names; /* any of which needs the text */
    const char *text;
} implied[] = {
    {"thrust", "#include <cupy/complex.cuh>\n"},
    {"CArray CIndexer CUPY_FOR _floor_divide", "#include <cupy/carray.cuh>\n"},
    {"__half __half2 half2 __float2half __float2half_rn __half2float __half_raw __hadd __hsub "
     "__hmul __hdiv __hfma __habs __hmax __hmin __hisnan __hisinf",
     "#include <cuda_fp16.h>\n"},
    {"__nv_bfloat16 __float2bfloat16 __bfloat162float", "#include <cuda_bf16.h>\n"},
    {"CUDART_INF CUDART_INF_F CUDART_NAN CUDART_NAN_F CUDART_PI CUDART_PI_F",
     "#include <math_constants.h>\n"},
    {"index_t", "typedef ptrdiff_t index_t;\n"},
    {"ssize_t", "typedef ptrdiff_t ssize_t;\n"},
    {"_M_re _M_im", "#define _M_re re\n#define _M_im im\n"},
};

static const char texture_names[] = "cudaTextureObject_t tex1Dfetch tex1D tex2D tex3D";

static bool next_name(const char **names, char name[LONGEST_NAME]) {
    Token token = token_next(names);
    (void)snprintf(name, LONGEST_NAME, "%.*s", (int)token.length, token.start);
    return token.length > 0;
}

/* One pass over the text, which may be long. */
static bool mentions_any(const char *text, const char *names) {
    for (char name[LONGEST_NAME]; next_name(&text, name);)
        if (strstr(names, name) && text_mentions(names, name))
            return true;
    return false;
}

static bool declares_any(const char *file_scope, const char *names) {
    for (char name[LONGEST_NAME]; next_name(&names, name);)
        if (strstr(file_scope, name) && outline_declares(file_scope, name))
            return true;
    return false;
}

static bool is_shim(const char *name, size_t length) {
    for (const EmbeddedFile *file = embedded_device_files; file->name; file++)
        if (token_is((Token){name, length}, file->name))
            return true;
    return false;
}

/* Such a header may declare any name. */
static bool includes_foreign_header(const char *text) {
    while (*text) {
        if (!token_is(token_next(&text), "#") || !token_is(token_next(&text), "include"))
            continue;
        const char *opening = token_next(&text).start;
        if (*opening && !is_shim(opening + 1, strcspn(opening + 1, ">\"\n")))
            return true;
    }
    return false;
}

static void print_texture_names(const char *file_scope, Text *out) {
    text_append(out, "#ifndef __CUDACC_RTC__\n#include \"gpuops/host_textures.cuh\"\n");
    const char *names = texture_names;
    for (char name[LONGEST_NAME]; next_name(&names, name);)
        if (!outline_declares(file_scope, name))
            text_printf(out, "using gpuops::textures::%s;\n", name);
    text_append(out, "#else\n#include \"gpuops/paired_textures.cuh\"\n");
    names = "tex1Dfetch tex1D";
    for (char name[LONGEST_NAME]; next_name(&names, name);)
        if (!outline_declares(file_scope, name))
            text_printf(out, "using gpuops::textures::paired_%s;\n#define %s paired_%s\n", name,
                        name, name);
    text_append(out, "#endif\n");
}

void implied_headers_print(const char *text, const char *file_scope, Text *out) {
    if (mentions_any(text, texture_names))
        print_texture_names(file_scope, out);
    if (includes_foreign_header(file_scope))
        return;
    if (mentions_any(text, traits) && text_mentions(text, "std"))
        text_append(out, declares_any(file_scope, traits) && !strstr(file_scope, "<type_traits>") &&
                                 !strstr(file_scope, "cuda_workaround.h")
                             ? "#define GPUOPS_TEXT_HAS_OWN_TRAITS\n"
                               "#include \"gpuops/standard_traits.cuh\"\n"
                             : "#include <type_traits>\n");
    if (strstr(text, "cupy::type_traits") && !outline_declares(file_scope, "cupy"))
        text_append(out, "#include <cupy/carray.cuh>\n");
    for (size_t k = 0; k < sizeof implied / sizeof *implied; k++)
        if (mentions_any(text, implied[k].names) && !declares_any(file_scope, implied[k].names))
            text_append(out, implied[k].text);
}
