"""Elementwise functions of complex numbers."""

from operators import record_exact, record_math
from values import COMPLEX


def record(recorder):
    for dtype in COMPLEX:
        record_exact(recorder, dtype)
        record_math(recorder, dtype)
