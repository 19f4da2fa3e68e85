"""Elementwise functions of integers and bool."""

from operators import record_exact, record_math
from values import INTEGRAL


def record(recorder):
    for dtype in INTEGRAL:
        record_exact(recorder, dtype)
        record_math(recorder, dtype, share=0.3)
