/* Stands in for a cuSOLVER that finds every matrix too large for its generic routines. */
#include "backend/cuda/algebra_api.h"

#include <string.h>

#define DEFINE(result, name, symbol, parameters)                                                   \
    result symbol(void) {                                                                          \
        return strstr(#symbol, "DnX") ? CUSOLVER_STATUS_INVALID_VALUE : 0;                         \
    }
CUSOLVER_FUNCTIONS(DEFINE)
