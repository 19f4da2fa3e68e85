// CuPy's way to these names of the standard library.
#include <type_traits>
