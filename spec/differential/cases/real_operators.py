"""Elementwise functions of floats."""

from operators import record_exact, record_math
from values import FLOATS


def record(recorder):
    for dtype in FLOATS:
        record_exact(recorder, dtype)
        record_math(recorder, dtype)
