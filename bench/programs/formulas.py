"""The formulas of formulas.lua for PyTorch, JAX and NumPy."""
from inputs import PEER, cast, noise, size, xp


def periodic_laplacian():
    n = size(9001, 2001, 33)

    def run(u):
        return xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1) - 4 * u
    return run, noise((n, n), 1, "float32")


def nearest_point():
    def run(queries, points):
        return ((queries[:, None] - points) ** 2).sum(2).argmin(1)
    run.gives_positions = True
    return run, noise((size(50000, 2500, 51), 3), 1, "float32"), noise((size(20000, 1000, 23), 3), 2, "float32")


def rotary_embedding():
    length = size(1024, 256, 5)

    def run(x, c):
        return x * c + xp.concatenate((-x[..., 64:], x[..., :64]), 3) * c
    return (run, noise((size(64, 4, 2), size(32, 32, 3), length, 128), 1, "bfloat16"),
            noise((length, 128), 2, "bfloat16"))


def mean_std_max():
    def run(a):
        return a.mean(), xp.std(a, correction=0), a.max()
    return run, noise((size(100000000, 10000000, 1001),), 1, "float32")


def embedding_sum():
    count = size(1000000, 100000, 101)
    indices = cast(noise((size(40000, 4000, 13), 26), 2) * count, "int64")
    return (lambda rows, indices: rows[indices].sum(1)), noise((count, 96), 1, "float32"), indices


def wide_softmax():
    def run(logits):
        x = cast(logits, "float32")
        if PEER == "torch.compile":
            return x.softmax(1)
        powers = xp.exp(x - x.max(1, keepdims=True))
        return powers / powers.sum(1, keepdims=True)
    return run, cast(8 * noise((size(4096, 128, 3), size(50257, 50257, 257)), 1, "bfloat16"), "bfloat16")
