#include "user/struct.h"

#include "base/name_set.h"
#include "base/rounding.h"
#include "kernel/table.h"
#include "user/tokens.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum { MAX_NAME = 63, MAX_ALIGNMENT = 64 };

typedef struct {
    char text[MAX_NAME + 2];
} Name;

static bool is_identifier(const char *name) {
    const char *rest = name;
    Token token = token_next(&rest);
    return token_is_name(token) && token.length == strlen(name) && token.length <= MAX_NAME;
}

bool struct_name_is_free(const char *name) {
    static const char taken[] =
        "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl "
        "const constexpr continue decltype default delete do double else enum explicit export "
        "extern false float for friend goto if inline int long mutable namespace new noexcept not "
        "not_eq nullptr operator or or_eq private protected public register return short signed "
        "sizeof static struct switch template this throw true try typedef typeid typename union "
        "unsigned using virtual void volatile while xor xor_eq bfloat16 complex half vec";
    return is_identifier(name) && !text_mentions(taken, name);
}

/* A field that C cannot name, such as `long` or `first name`, is `long_` or `_field2` there. */
static Name member_name(const Dtype *dtype, int k) {
    const char *name = dtype->fields[k].name;
    Name member;
    if (is_identifier(name))
        (void)snprintf(member.text, sizeof member.text, "%s%s", name,
                       struct_name_is_free(name) ? "" : "_");
    else
        (void)snprintf(member.text, sizeof member.text, "_field%d", k + 1);
    return member;
}

/* Layout --------------------------------------------------------------------------------------- */

static int nesting_depth(const Dtype *dtype) {
    int deepest = 0;
    for (int k = 0; k < dtype->field_count; k++) {
        int depth = 1 + nesting_depth(dtype->fields[k].dtype);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest;
}

Status struct_check_size(size_t bytes) {
    return bytes > MAX_STRUCT_BYTES ? FAIL("a struct takes at most %d bytes", MAX_STRUCT_BYTES)
                                    : STATUS_OK;
}

static bool is_field_name(const char *name) {
    size_t length = 0;
    while ((unsigned char)name[length] >= ' ')
        length++;
    return !name[length] && length > 0 && length <= MAX_NAME;
}

static Status check_names(const Dtype *dtype) {
    NameSet seen = {0};
    Status status = STATUS_OK;
    for (int k = 0; k < dtype->field_count && status == STATUS_OK; k++) {
        const char *name = dtype->fields[k].name;
        if (!is_field_name(name))
            status = FAIL("a field's name must be 1 to %d bytes of printable text", MAX_NAME);
        else if (!name_set_add(&seen, name))
            status = seen.failed ? FAIL_HOST_MEMORY() : FAIL("two fields are named '%s'", name);
    }
    name_set_free(&seen);
    return status;
}

/* Leaves the end of the last field as the size. */
static Status place_fields(Field *fields, Dtype *dtype) {
    for (Field *field = fields; field < fields + dtype->field_count; field++) {
        TRY(struct_check_size(field->count));
        field->offset = round_up(dtype->itemsize, field->dtype->alignment);
        dtype->itemsize = field->offset + field_bytes(field);
        if (field->dtype->alignment > dtype->alignment)
            dtype->alignment = field->dtype->alignment;
    }
    return struct_check_size(dtype->itemsize);
}

static size_t common_divisor(size_t a, size_t b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

static bool is_prime_to_all(size_t units, const StructDescription *description) {
    for (int k = 0; k < description->prime_to_count; k++)
        if (common_divisor(units, (size_t)description->prime_to[k]) != 1)
            return false;
    return true;
}

static Status pad(const StructDescription *description, Dtype *dtype) {
    size_t unit = description->align_bytes ? description->align_bytes : dtype->alignment;
    if (unit % dtype->alignment != 0)
        return FAIL("align_bytes is %zu, which is %s the fields' natural alignment of %zu", unit,
                    unit < dtype->alignment ? "below" : "not a multiple of", dtype->alignment);
    dtype->alignment = common_divisor(unit, MAX_ALIGNMENT);
    if (description->least_bytes > dtype->itemsize)
        dtype->itemsize = description->least_bytes;
    dtype->itemsize = round_up(dtype->itemsize, unit);
    while (!is_prime_to_all(dtype->itemsize / unit, description))
        dtype->itemsize += unit;
    return struct_check_size(dtype->itemsize);
}

/* C text --------------------------------------------------------------------------------------- */

static void print_members(const Dtype *dtype, Text *out) {
    size_t natural = 1, end = 0;
    for (const Field *field = dtype->fields; field < dtype->fields + dtype->field_count; field++) {
        natural = field->dtype->alignment > natural ? field->dtype->alignment : natural;
        end = field->offset + field_bytes(field);
    }
    for (int k = 0; k < dtype->field_count; k++) {
        const Field *field = &dtype->fields[k];
        text_append(out, "    ");
        if (k == 0 && dtype->alignment > natural)
            text_printf(out, "alignas(%zu) ", dtype->alignment);
        text_printf(out, "%s %s", field->dtype->ctype, member_name(dtype, k).text);
        if (field->count)
            text_printf(out, "[%zu]", field->count);
        text_append(out, ";\n");
    }
    if (round_up(end, dtype->alignment) < dtype->itemsize)
        text_printf(out, "    char _padding[%zu];\n", dtype->itemsize - end);
}

#define MISMATCH "\"the layout of %s in the C text differs from its dtype's: "

/* `path` leads from the C type to `dtype`, which lies `base` bytes into it. */
static void print_field_checks(const Dtype *dtype, const char *ctype, const char *path, size_t base,
                               Text *out) {
    for (int k = 0; k < dtype->field_count; k++) {
        const Field *field = &dtype->fields[k];
        char member[MAX_STRUCT_DEPTH * (sizeof(Name) + sizeof "[0].")];
        (void)snprintf(member, sizeof member, "%s%s", path, member_name(dtype, k).text);
        text_printf(out,
                    "static_assert(offsetof(_Checked, %s) == %zu && sizeof(((_Checked *)0)->%s) == "
                    "%zu, " MISMATCH "field %s must be at offset %zu, with size %zu\");\n",
                    member, base + field->offset, member, field_bytes(field), ctype, member,
                    base + field->offset, field_bytes(field));
        if (!field->dtype->declaration)
            continue;
        size_t length = strlen(member);
        (void)snprintf(member + length, sizeof member - length, "%s", field->count ? "[0]." : ".");
        print_field_checks(field->dtype, ctype, member, base + field->offset, out);
    }
}

void struct_print_checks(const Dtype *dtype, const char *ctype, Text *out) {
    text_printf(out, "namespace _layout_%016llx {\ntypedef %s _Checked;\n",
                (unsigned long long)XXH3_64bits(ctype, strlen(ctype)), ctype);
    text_printf(out,
                "static_assert(sizeof(_Checked) == %zu, " MISMATCH "its size must be %zu\");\n"
                "static_assert(alignof(_Checked) <= %zu, " MISMATCH
                "its alignment is over %zu, so the dtype needs align_bytes\");\n",
                dtype->itemsize, ctype, dtype->itemsize, dtype->alignment, ctype, dtype->alignment);
    print_field_checks(dtype, ctype, "", 0, out);
    text_append(out, "}\n");
}

/* Guarded, so that a user's text may repeat it. */
static void print_declaration(const Dtype *dtype, const char *name, const char *members,
                              unsigned long long hash, Text *out) {
    text_printf(out, "#ifndef GPUOPS_%s_%llx\n#define GPUOPS_%s_%llx\nstruct %s {\n%s};\n", name,
                hash, name, hash, name, members);
    text_printf(out, "static_assert(sizeof(struct %s) == %zu", name, dtype->itemsize);
    for (int k = 1; k < dtype->field_count; k++)
        text_printf(out, " &&\n    offsetof(struct %s, %s) == %zu", name,
                    member_name(dtype, k).text, dtype->fields[k].offset);
    text_printf(out, ", \"the compiler lays %s out unlike its dtype\");\n#endif\n", name);
}

/* Interning ------------------------------------------------------------------------------------ */

/* Strings that the interned dtype points into: the ctype, the declaration, the fields' names. The
 * ctype is qualified, so that no parameter or generated name can hide it. */
static Status write_key(const Dtype *dtype, const char *name, Text *key) {
    Text members = {0}, names = {0};
    print_members(dtype, &members);
    for (int k = 0; k < dtype->field_count; k++)
        text_append_bytes(&names, dtype->fields[k].name, strlen(dtype->fields[k].name) + 1);
    unsigned long long hash =
        XXH3_64bits_withSeed(members.data, members.length, XXH3_64bits(names.data, names.length)) >>
        16;
    Name anonymous;
    (void)snprintf(anonymous.text, sizeof anonymous.text, "struct_%012llx", hash);
    name = name ? name : anonymous.text;
    text_printf(key, "::%s%c", name, '\0');
    print_declaration(dtype, name, text_string(&members), hash, key);
    text_append_bytes(key, "", 1);
    text_append_bytes(key, text_string(&names), names.length);
    for (int k = 0; k < dtype->field_count; k++)
        text_printf(key, " %u", dtype->fields[k].dtype->id);
    text_append(key, dtype->anonymous ? " anonymous" : "");
    key->failed |= members.failed || names.failed;
    text_free(&members);
    text_free(&names);
    return text_status(key);
}

static const char *next_string(const char *string) {
    return string + strlen(string) + 1;
}

/* Adopts the model's fields. */
static void initialise(void *value, const char *key, unsigned number, const void *model) {
    Dtype *dtype = value;
    *dtype = *(const Dtype *)model;
    dtype->id += number;
    dtype->ctype = key;
    dtype->name = key + strlen("::");
    dtype->declaration = key = next_string(key);
    for (int k = 0; k < dtype->field_count; k++)
        ((Field *)dtype->fields)[k].name = key = next_string(key);
}

static Table structs = {.value_bytes = sizeof(Dtype), .initialise = initialise};

static Status intern(Dtype model, const char *name, const Dtype **dtype) {
    size_t bytes = (size_t)model.field_count * sizeof(Field);
    Field *fields = malloc(bytes);
    if (!fields)
        return FAIL_HOST_MEMORY();
    model.fields = memcpy(fields, model.fields, bytes);
    Text key = {0};
    void *interned = NULL;
    Status status = write_key(&model, name, &key);
    if (status == STATUS_OK)
        status = table_intern(&structs, key.data, key.length, &model, &interned);
    text_free(&key);
    *dtype = interned;
    if (!interned || (*dtype)->fields != fields)
        free(fields);
    return status; /* NOLINT(clang-analyzer-unix.Malloc): a new dtype has adopted the fields */
}

Status struct_define(const StructDescription *description, const Dtype **dtype) {
    if (description->field_count < 1 || description->field_count > MAX_FIELDS)
        return FAIL("a struct has from 1 to %d fields, not %d", MAX_FIELDS,
                    description->field_count);
    if (description->name && !struct_name_is_free(description->name))
        return FAIL("'%s' cannot name a struct: it must be a C identifier of at most %d "
                    "characters, and no keyword",
                    description->name, MAX_NAME);
    Dtype model = {.id = FIRST_STRUCT_ID,
                   .kind = KIND_RECORD,
                   .code = KIND_RECORD,
                   .alignment = 1,
                   .anonymous = !description->name,
                   .fields = description->fields,
                   .field_count = description->field_count};
    TRY(check_names(&model));
    TRY(place_fields(description->fields, &model));
    TRY(pad(description, &model));
    if (nesting_depth(&model) > MAX_STRUCT_DEPTH)
        return FAIL("structs nest at most %d deep", MAX_STRUCT_DEPTH);
    return intern(model, description->name, dtype);
}
