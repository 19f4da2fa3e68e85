/* The names by which a user's text knows records: those declared for it, and those that it declares
 * itself and that a script has registered. */
#ifndef GPUOPS_USER_RECORDS_H
#define GPUOPS_USER_RECORDS_H

#include "user/signature.h"

/* Finds the next word of *text, which may be NULL, that names a record. False at the end. */
bool records_next_mention(const RecordNames *records, const char **text, NamedDtype *found);

/* Whether `own_text`, a user's C at file scope or NULL, may be what declares the type. */
bool records_may_declare(const char *own_text, const char *ctype);

/* The registered name that such text has for the dtype; failing that, the dtype's own `ctype`. */
const char *records_ctype_in(const RecordNames *records, const Dtype *dtype, const char *own_text);

/* For a registered name, prints what follows `own_text`: checks of the layout that it declares, or
 * the declaration that it lacks. */
void records_print_registered(NamedDtype type, const char *own_text, Text *out);

#endif
