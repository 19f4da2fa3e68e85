// CuPy's name for this header.
#include <math_constants.h>
