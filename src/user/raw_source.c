#include "user/raw_source.h"

#include "kernel/source.h"
#include "user/implied_headers.h"
#include "user/outline.h"
#include "user/records.h"
#include "user/source.h"
#include "user/struct.h"

#include <string.h>

typedef struct {
    RawSource *source;
    Declared declared;
    Text seen;   /* the records' names, each between spaces */
    Text checks; /* of the layouts that the text defines */
    Text list;   /* the records' types */
} Writer;

static void list_record(Writer *writer, const Dtype *dtype, const char *key, const char *ctype) {
    RawSource *source = writer->source;
    if (source->record_count == MAX_RAW_RECORDS)
        return;
    text_printf(&writer->list, "%s%s%s", source->record_count ? ", " : "", key, ctype);
    source->records[source->record_count++] = dtype;
}

static bool is_new(Writer *writer, const char *name) {
    if (text_mentions(writer->seen.data, name))
        return false;
    text_printf(&writer->seen, "%s ", name);
    return true;
}

/* A struct that the text defines is checked against its dtype, and any other is declared. */
static void add_struct(Writer *writer, NamedDtype type) {
    const char *own = writer->source->own.data;
    bool registered = type.ctype != type.dtype->ctype;
    const char *name = registered ? type.ctype : type.dtype->name;
    if (!is_new(writer, name))
        return;
    if (outline_defines_type(own, name) || (registered && text_mentions(own, "include"))) {
        struct_print_checks(type.dtype, name, &writer->checks);
        list_record(writer, type.dtype, "", name);
        return;
    }
    source_declare(type.dtype, &writer->declared, &writer->source->whole);
    records_print_registered(type, NULL, &writer->source->whole);
    list_record(writer, type.dtype, type.dtype->declaration ? "struct " : "", type.dtype->ctype);
}

static void add_records(Writer *writer, const RecordNames *records) {
    for (int number = 0; number < VECTOR_DTYPES; number++)
        list_record(writer, vector_dtype(number), "::", vector_dtype(number)->ctype);
    NamedDtype found;
    for (const char *rest = writer->source->own.data; records_next_mention(records, &rest, &found);)
        if (found.dtype->declaration || found.ctype != found.dtype->ctype)
            add_struct(writer, found);
}

/* The headers that the text takes for granted come before the macros of its options. */
static void add_options(RawSource *source, const RawText *text) {
    const char *rest[MAX_OPTIONS];
    Text all = {0};
    int count = user_source_defines(text->options, text->option_count, rest, &all);
    size_t defines = all.length;
    text_append(&all, source->own.data);
    implied_headers_print(text_string(&all), text_string(&all), &source->whole);
    if (defines > 0 && !all.failed)
        text_append_bytes(&source->whole, all.data, defines);
    source->whole.failed |= all.failed;
    text_free(&all);
    for (int k = 0; k < count; k++)
        word_list_add(&source->options, rest[k]);
}

Status raw_source_init(RawSource *source, const RawText *text) {
    text_printf(&source->own, "%s\n%s", text->preamble ? text->preamble : "", text->text);
    TRY(text_status(&source->own));
    Text *out = &source->whole;
    Writer writer = {.source = source};
    text_append(out, SOURCE_GENERATED_LINE "#include \"gpuops/raw.cuh\"\n");
    add_records(&writer, text->records);
    user_source_name_dtypes(source->own.data, source->own.data, out);
    add_options(source, text);
    if (text->preamble)
        user_source_print("preamble", text->preamble, "", out);
    user_source_print("source", text->text, "", out);
    text_printf(out, "%stypedef gpuops::reflection::Records<%s> _Records;\n",
                text_string(&writer.checks), text_string(&writer.list));
    Text *parts[] = {&writer.declared.ids, &writer.seen, &writer.checks, &writer.list};
    for (size_t k = 0; k < sizeof parts / sizeof parts[0]; k++) {
        out->failed |= parts[k]->failed;
        text_free(parts[k]);
    }
    TRY(word_list_finish(&source->options));
    return text_status(out);
}

void raw_source_free(RawSource *source) {
    text_free(&source->own);
    text_free(&source->whole);
    word_list_free(&source->options);
}

/* On one line, without comments or default values. */
static void print_parameters(Token parameters, Text *out) {
    bool in_default = false;
    int depth = 0;
    for (const char *at = parameters.start; at < parameters.start + parameters.length;) {
        const char *before = at;
        Token token = token_next(&at);
        depth += token_is(token, "(") - token_is(token, ")");
        if (token_is(token, "=") || depth == 0 || (depth == 1 && token_is(token, ",")))
            in_default = token_is(token, "=");
        if (!in_default)
            text_printf(out, "%s%.*s", token.start > before ? " " : "", (int)token.length,
                        token.start);
    }
}

void raw_exports_add(RawExports *exports, const char *name, bool is_kernel, Token parameters) {
    Text expression = {0};
    if (parameters.length > 0) {
        text_append(&expression, "static_cast<void (*)");
        print_parameters(parameters, &expression);
        text_printf(&expression, ">(&%s)", name);
    } else {
        text_printf(&expression, "&%s", name);
    }
    text_printf(&exports->descriptions, "GPUOPS_DESCRIBE_%s(%d, %s)\n",
                is_kernel ? "KERNEL" : "VARIABLE", exports->names.count,
                is_kernel ? text_string(&expression) : name);
    word_list_add(&exports->names, name);
    word_list_add(&exports->expressions, text_string(&expression));
    exports->descriptions.failed |= expression.failed;
    text_free(&expression);
}

void raw_exports_free(RawExports *exports) {
    text_free(&exports->descriptions);
    word_list_free(&exports->names);
    word_list_free(&exports->expressions);
}
