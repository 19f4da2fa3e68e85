// The name that PyCUDA's own include path gives this header.
#include <pycuda/pycuda-complex.hpp>
