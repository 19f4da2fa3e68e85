"""The peer's array module, and what the programs build their inputs with, as in inputs.lua.

A program is a function that returns the function to time and then its arguments, which that leaves
unchanged. timer.py calls `choose` before it imports any program.
"""
import importlib
import math

PEER = SCALE = xp = None


def choose(peer, scale):
    global PEER, SCALE, xp
    PEER, SCALE = peer, scale
    xp = importlib.import_module({"jax.jit": "jax.numpy", "torch.compile": "torch"}.get(peer, peer))


def size(full, medium, small):
    return {"full": full, "medium": medium, "small": small}[SCALE]


def cast(a, dtype):
    if PEER.startswith("torch"):
        return a.to(getattr(xp, dtype))
    return a.astype(importlib.import_module("ml_dtypes").bfloat16 if dtype == "bfloat16" else dtype)


def noise(shape, seed, dtype="float64"):
    hashes = (xp.arange(math.prod(shape), dtype=xp.int64) * 48271 + (seed * 7919 + 12345)) % 2147483647
    return cast(cast(hashes * hashes % 2147483647, "float64") / 2147483647, dtype).reshape(shape)


def scipy_part(name):
    return importlib.import_module(("cupyx.scipy." if PEER == "cupy" else "scipy.") + name)
