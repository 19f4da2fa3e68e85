/* A user's parameter lists ("T x, raw const I at, float *out"), and the types in them. */
#ifndef GPUOPS_USER_SIGNATURE_H
#define GPUOPS_USER_SIGNATURE_H

#include "array/dtype.h"
#include "base/text.h"

enum { MAX_PARAMETERS = 64, MAX_PLACEHOLDERS = 16, MAX_TYPES = 192, NAME_BYTES = 64 };

typedef enum {
    TYPE_FIXED,
    TYPE_PLACEHOLDER,
    TYPE_REAL,
    TYPE_COMPLEX,
    TYPE_SUM,
    TYPE_PROMOTE
} TypeForm;

/* Names in generated text start with this, so no parameter's may. */
#define FEED_PREFIX "_gpuops_"

/* A dtype with the name that kernel text has for it. */
typedef struct {
    const Dtype *dtype;
    const char *ctype;
} NamedDtype;

typedef struct {
    TypeForm form;
    NamedDtype fixed;
    const Dtype *required; /* what a transformation needs it to be, or NULL */
    int of[2];             /* a placeholder's number, or the types that this one is derived from */
} Type;

typedef struct {
    char name[NAME_BYTES];
    char variable[NAME_BYTES]; /* its name in kernel text, if that is not `name` */
    int type;
    bool is_output, is_const, is_pointer, is_raw, is_scalar;
    bool is_updated; /* raw, and the target of an atomic in the text */
    bool is_texture; /* declared as a cudaTextureObject_t, and so takes nothing else */
} Parameter;

/* The records that a script has named. What they give lasts as long as the script. */
typedef struct {
    NamedDtype (*find)(void *script, const char *name); /* a NULL dtype if there is none */
    const char *(*ctype)(void *script, const Dtype *dtype);
    const Dtype *(*known)(void *script, int number); /* oldest first; NULL after the last */
    void *script;
} RecordNames;

/* Start from {0}. */
typedef struct {
    int parameter_count, type_count, placeholder_count;
    Parameter parameters[MAX_PARAMETERS];
    Type types[MAX_TYPES];
    char placeholders[MAX_PLACEHOLDERS][NAME_BYTES];
} Signature;

static inline const char *parameter_variable(const Parameter *parameter) {
    return parameter->variable[0] ? parameter->variable : parameter->name;
}

bool signature_is_placeholder(const char *name);

/* `records` may be NULL, here and below. */
Status signature_add_parameters(Signature *signature, const char *list, bool outputs,
                                const RecordNames *records);
Status signature_add_type(Signature *signature, const char *text, const RecordNames *records,
                          int *type);
/* A parameter that the user's text does not declare. */
Status signature_add_parameter(Signature *signature, const char *name, int type, bool is_output);

Status signature_add_fixed_type(Signature *signature, NamedDtype fixed, int *type);

/* Sets the placeholders that are themselves required to be some dtype. */
void signature_bind_required(const Signature *signature, const Dtype **placeholders);

/* Checks each requirement that the placeholders decide. With `complete`, one that is still open
 * decides its placeholder. */
Status signature_check_required(const Signature *signature, const Dtype **placeholders,
                                bool complete);

/* Given what each placeholder stands for, or NULL. Fails if the type needs one that is NULL. */
Status signature_resolve(const Signature *signature, int type, const Dtype *const *placeholders,
                         const Dtype **dtype);

#endif
