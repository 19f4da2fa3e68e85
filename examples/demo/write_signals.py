"""Writes noisy signals of very different loudness to the .npy file named."""
import sys

import numpy as np

rng = np.random.default_rng(0)
loudness = 10 ** rng.uniform(-3, 3, (512, 1))
signals = (loudness * rng.laplace(size=(512, 8192))).astype(np.float32)
np.save(sys.argv[1], signals)
print(f"NumPy {np.__version__} wrote {signals.shape} {signals.dtype}")
