/* What a loaded module's variables held at first. Devices never unload code, so a module that is
 * finished with is given these again, and serves as the next one with the same text. */
#ifndef GPUOPS_USER_FIRST_VALUES_H
#define GPUOPS_USER_FIRST_VALUES_H

#include "backend/inspector.h"

/* A list; start from NULL. */
typedef struct FirstValues FirstValues;

Status first_values_add(FirstValues **values, Device *device, const Variable *variable);

/* No launched work may be using the variables. They are set on return. */
Status first_values_restore(const FirstValues *values, Device *device);

void first_values_free(FirstValues *values);

#endif
