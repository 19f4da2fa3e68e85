"""Passes a real producer's arrays through gpuops by DLPack, and prints "done".

    dlpack_host.py LIBLUA LIBGPUOPS numpy|cupy|torch
"""
import ctypes
import importlib
import sys
import threading
from ctypes import byref, c_char_p, c_int, c_void_p, py_object, pythonapi

lua = ctypes.PyDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
library = ctypes.PyDLL(sys.argv[2])
name = sys.argv[3]
xp = importlib.import_module(name)
on_gpu = name != "numpy"
options = {"device": "cuda"} if name == "torch" else {}
FRESH, USED = b"dltensor_versioned", b"used_dltensor_versioned"

library.gpuops_newstate.restype = pythonapi.PyCapsule_GetPointer.restype = c_void_p
library.gpuops_error.restype = lua.lua_tolstring.restype = c_char_p
pythonapi.PyCapsule_New.restype = py_object
L = c_void_p(library.gpuops_newstate())


def check(status):
    assert status == 0, library.gpuops_error(L)


def run(code):
    failed = lua.luaL_loadstring(L, code.encode()) or lua.lua_pcallk(L, 0, 1, 0, None, None)
    assert not failed, lua.lua_tolstring(L, -1, None)


def lend(array):
    """Makes it the global x."""
    capsule = py_object(array.__dlpack__(max_version=(1, 0)))
    check(library.gpuops_push_dlpack(L, c_void_p(pythonapi.PyCapsule_GetPointer(capsule, FRESH))))
    pythonapi.PyCapsule_SetName(capsule, USED)
    lua.lua_setglobal(L, b"x")


class Result:
    def __init__(self, expression):
        run("return " + expression)
        self.tensor = c_void_p()
        check(library.gpuops_to_dlpack(L, c_int(-1), byref(self.tensor)))
        lua.lua_settop(L, 0)

    def __dlpack__(self, **_):
        return pythonapi.PyCapsule_New(self.tensor, FRESH, None)

    def __dlpack_device__(self):
        return (2 if on_gpu else 1, 0)


def fetch(expression):
    return xp.from_dlpack(Result(expression))


def address(array):
    return array.data_ptr() if name == "torch" else array.data.ptr if on_gpu else array.ctypes.data


def same(a, b):
    return a.dtype == b.dtype and a.shape == b.shape and bool((a == b).all())


dtypes = "bool int8 uint8 int16 int32 int64 float16 float32 float64 complex64 complex128".split()
dtypes += ["bfloat16"] if name == "torch" else ["uint16", "uint32", "uint64"]
for dtype in dtypes:
    ones = xp.ones((2, 3), dtype=getattr(xp, dtype, bool), **options)
    lend(ones)
    run(f"assert(x.dtype.name == '{dtype}' and x.device == '{'cuda:0' if on_gpu else 'cpu'}')")
    assert same(fetch("x"), ones) and address(fetch("x")) == address(ones), dtype

matrix = xp.arange(24, dtype=xp.float32, **options).reshape(4, 6)
views = [matrix, matrix.T, matrix[1:, ::2], matrix[2, 3, ...], matrix[:0]]
for view in views + ([] if on_gpu else [matrix[::-1, ::-2]]):
    expected = view + 1
    lend(view)
    run("x:assign(x + 1)")
    assert same(view, expected) and same(fetch("x"), expected)
    assert 0 in view.shape or address(fetch("x")) == address(view)

if not on_gpu:
    lend(xp.broadcast_to(matrix, (2, 4, 6)))
    run("assert(not pcall(x.fill, x, 0))")
    assert not fetch("x").flags.writeable and fetch("x:copy()").flags.writeable
    references = sys.getrefcount(ones)
    lend(ones)
    assert sys.getrefcount(ones) == references + 1
    run("x:free()")
    assert sys.getrefcount(ones) == references

lend(matrix)
results = [fetch("(x + 1).T")]
lua.lua_close(L)
L = c_void_p(library.gpuops_newstate())
run(f"gpuops.use '{'cuda' if on_gpu else 'cpu'}' gpuops.zeros({{4, 6}}, 'float32'):free()")
assert same(results[0], (matrix + 1).T)
run("assert(gpuops.stats().bytes_in_use == 96)")
deleter = threading.Thread(target=results.clear)
deleter.start()
deleter.join()
run("assert(gpuops.stats().bytes_in_use == 0)")
lua.lua_close(L)
print("done")
