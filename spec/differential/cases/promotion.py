"""Casts, operands of two dtypes, Lua numbers as operands, and broadcasting."""

import numpy as np

from recorder import either_zero, lua, ulps
from references import astype, reference
from values import ALL, COMPLEX, INTEGERS, operands, ordinary, scattered

SYMBOLS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "floor_divide": "//",
           "remainder": "%", "power": "^", "bitwise_and": "&", "bitwise_or": "|",
           "bitwise_xor": "~", "left_shift": "<<", "right_shift": ">>"}
METHODS = {"equal": "eq", "not_equal": "ne", "less": "lt", "less_equal": "le", "greater": "gt",
           "greater_equal": "ge"}
NUMBERS = [True, 0, 3, -2, 256, 2**40, 2.5, -0.75, 2.0, 0.5, np.inf, 1.5 - 2j]
BROADCASTS = [((5, 1, 7), (3, 1)), ((67, 70), (70,)), ((67, 1), (1, 70)), ((), (9,)), ((), ()),
              ((0, 4), (4,)), ((3, 0), (3, 1)), ((2, 3, 2, 3, 2), (3, 1, 3, 1)), ((3, 4), (3,)),
              ((70001,), (70001,)), ((130, 257), (130, 257))]


def expect_operator(group, name, texts, left, right):
    if name in SYMBOLS:
        text = f"{texts[0]} {SYMBOLS[name]} {texts[1]}"
    elif name in METHODS and isinstance(left, np.ndarray):
        text = f"{texts[0]}:{METHODS[name]}({texts[1]})"
    else:
        text = f"gpu.{name}({texts[0]}, {texts[1]})"
    is_complex = np.iscomplexobj(left) or np.iscomplexobj(right)
    if name == "power":
        allowance = ulps(64 if is_complex else 8)
    elif is_complex and name in ("multiply", "divide"):
        allowance = ulps(4)
    else:
        allowance = either_zero if name == "maximum" else None
    group.expect(text, lambda: reference(name)(left, right), allowance)


def record_casts(recorder, source):
    a = operands(recorder.rng, source, (23, 37))[0]
    if source not in COMPLEX:
        edges = [sign * 2.0**bits + step for bits in (7, 8, 15, 16, 31, 32, 63, 64)
                 for sign in (1, -1) for step in (-1, -0.5, 0)]
        # Just past a tie, where rounding twice goes the wrong way.
        ties = [1 + 2.0**-8 + 2.0**-40, 1 + 2.0**-11 + 2.0**-40, 2**30 + 2**22 + 1, 65519.999]
        a[-1], a[-2, :15] = np.split(astype(np.array(edges + ties), source), [37])
    if source in INTEGERS and source.itemsize == 8:
        a[-3, 0] = 2**62 + 2**54 + 1
    group = recorder.group("casts", a=a)
    for target in ALL:
        group.expect(f"a:astype {lua(target)}", lambda: astype(a, target))


def record_pairs(recorder, dtype, others):
    arrays = {f"b{k}": scattered(recorder.rng, other, (5, 13)) for k, other in enumerate(others)}
    a = scattered(recorder.rng, dtype, (5, 13))
    group = recorder.group("two dtypes", layout="contiguous", a=a, **arrays)
    names = [name for name in SYMBOLS if name != "power"] + list(METHODS) + ["maximum"]
    for key, b in arrays.items():
        expect_operator(group, "add", (key, "a"), b, a)
        expect_operator(group, recorder.pick(names), ("a", key), a, b)


def record_numbers(recorder, dtype):
    a = ordinary(recorder.rng, dtype, (5, 13))
    group = recorder.group("Lua numbers", a=a)
    for number in NUMBERS:
        tame = abs(number) < 4
        names = [name for name in [*SYMBOLS, *METHODS] if tame or name != "power"]
        if recorder.pick([True, False]):
            expect_operator(group, recorder.pick(names), ("a", lua(number)), a, number)
        else:
            expect_operator(group, recorder.pick(names), (lua(number), "a"), number, a)
    group.expect("-a", lambda: -a)
    group.expect("~a", lambda: ~a)


def record_broadcast(recorder, shapes):
    a, b = (ordinary(recorder.rng, recorder.pick(ALL), shape) for shape in shapes)
    if a.ndim > 1 and recorder.pick([True, False]):
        a = np.broadcast_to(a[:1], a.shape)
    expect_operator(recorder.group("broadcasting", a=a, b=b), "add", "ab", a, b)


def record(recorder):
    for position, dtype in enumerate(ALL):
        record_casts(recorder, dtype)
        record_numbers(recorder, dtype)
        # Each unordered pair once, seven to a kernel.
        record_pairs(recorder, dtype, (ALL + ALL)[position + 1:position + 8])
    for shapes in BROADCASTS:
        record_broadcast(recorder, shapes)
