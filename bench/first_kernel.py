"""first_kernel.py PEER [compile]: what first_kernel.lua does, with CuPy or NumPy."""
import importlib
import sys
import time

xp = importlib.import_module(sys.argv[1])
x = xp.array([1, 2, 3, 4], "float32")


def run_new_kernel(number):
    if xp.__name__ == "numpy":
        return float((x * x + number)[3])
    return float(xp.ElementwiseKernel("T x", "T y", f"y = x * x + {number}")(x)[3])


def microseconds(number):
    start = time.perf_counter()
    run_new_kernel(number)
    return 1e6 * (time.perf_counter() - start)


result = run_new_kernel(0)
assert result == 16
if sys.argv[2:] == ["compile"]:
    result = sorted(map(microseconds, range(1, 8)))[3]
print(result, flush=True)
