"""time_peer.py PEER JOB...: times one peer as time_gpuops.lua times gpuops, and answers alike."""
import functools
import os
import statistics
import sys
import tempfile
import time

import numpy

import sweep_work
import workloads

WARM_UP_CALLS, BATCHES = 3, 7


class Peer:
    """A subclass gives `xp` and `uniform`, which draws float32 from [0, 1)."""

    def random(self, dtype, shape):
        if dtype == "csv":
            file = tempfile.NamedTemporaryFile()
            numpy.savetxt(file.name, self.random("host", shape), "%.6f", ",")
            return file
        if dtype == "host":
            return numpy.random.default_rng(0).random(shape, dtype=numpy.float32)
        if dtype in ("float16", "float64", "complex128"):
            drawn = self.random("complex64" if dtype == "complex128" else "float32", shape)
            return self.xp.asarray(drawn, dtype=getattr(self.xp, dtype))
        if dtype == "uint8":
            return self.xp.asarray(100 * self.uniform(shape), dtype=self.xp.uint8)
        if dtype == "complex64":
            return self.random("float32", shape) + 1j * self.random("float32", shape)
        return self.uniform(shape) + 0.5

    def indices(self, extent, shape):
        """Draws in two parts, since a float32 has too few bits to reach every element."""
        high, low = (self.xp.asarray(count * self.uniform(shape), dtype=self.xp.int32)
                     for count in (extent // 4096, 4096))
        return high * 4096 + low

    def prepare(self, work):
        return functools.partial(work, self.xp)

    def wait(self, result):
        pass


class NumPy(Peer):
    def __init__(self):
        self.xp = numpy
        self.uniform = functools.partial(numpy.random.default_rng(0).random, dtype=numpy.float32)


class NumExpr(NumPy):
    def prepare(self, work):
        import numexpr_formula

        return numexpr_formula.compile_work(work)


class CuPy(Peer):
    def __init__(self):
        import cupy

        self.xp = cupy
        self.uniform = functools.partial(cupy.random.random, dtype=cupy.float32)

    def wait(self, result):
        self.xp.cuda.runtime.deviceSynchronize()


class Torch(Peer):
    def __init__(self):
        import torch

        self.xp = torch
        self.uniform = functools.partial(torch.rand, device="cuda")

    def wait(self, result):
        self.xp.cuda.synchronize()


class TorchCompile(Torch):
    def prepare(self, work):
        torch = self.xp
        torch.compiler.reset()
        return torch.compile(lambda *inputs: work(torch, *inputs), dynamic=False)


class JaxJit(Peer):
    def __init__(self):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        self.jax, self.xp, self.draws = jax, jax.numpy, 0
        self.wait = jax.block_until_ready

    def uniform(self, shape):
        self.draws += 1
        return self.jax.random.uniform(self.jax.random.key(self.draws), shape)

    def prepare(self, work):
        return self.jax.jit(lambda *inputs: work(self.xp, *inputs))


PEERS = {
    "numpy": NumPy,
    "numexpr": NumExpr,
    "cupy": CuPy,
    "torch": Torch,
    "torch.compile": TorchCompile,
    "jax.jit": JaxJit,
}


def make_inputs(peer, descriptions):
    inputs = []
    for dtype, extents in (description.split(":") for description in descriptions):
        shape = tuple(int(extent) for extent in extents.split("x"))
        if dtype == "int32":
            inputs.append(peer.indices(len(inputs[0]), shape))
        elif dtype == "ordered":
            indices = peer.indices(len(inputs[0]), shape)
            inputs.append(indices[indices.argsort()])
        else:
            inputs.append(peer.random(dtype, shape))
    return inputs


def time_job(peer, job):
    work, batch, *descriptions = job.split()
    work, _, numbers = work.partition("/")
    function = peer.prepare(getattr(workloads, work, None) or getattr(sweep_work, work))
    inputs = make_inputs(peer, descriptions)
    if numbers:
        inputs.append(tuple(int(number) for number in numbers.split(",")))

    def seconds_a_call(calls):
        start = time.perf_counter()
        for _ in range(calls):
            result = function(*inputs)
        peer.wait(result)
        return (time.perf_counter() - start) / calls

    seconds_a_call(WARM_UP_CALLS)
    return 1e6 * statistics.median(seconds_a_call(int(batch)) for _ in range(BATCHES))


def main(name, *jobs):
    peer = PEERS[name]()
    for job in jobs:
        try:
            answer = time_job(peer, job)
        except Exception as error:
            answer = repr(error)[:200]
        print("result", answer, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
