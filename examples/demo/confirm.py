"""Checks limiter.lua's output file against the same job done in float64 on its input file."""
import sys

import numpy as np

signals, limited = (np.load(path) for path in sys.argv[1:])
exact = signals.astype(np.float64)
levels = np.sqrt(np.mean(exact**2, axis=1, keepdims=True))
expected = (2 * np.tanh(exact / (2 * levels))).astype(signals.dtype)
np.testing.assert_allclose(limited, expected, rtol=1e-5, strict=True)
print(f"NumPy confirms all {limited.size} values, to within {np.abs(limited - expected).max():.1e}")
