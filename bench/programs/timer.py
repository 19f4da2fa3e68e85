"""timer.py PEER DEVICE SCALE BUDGET JOB...: times one peer's programs as timer.lua times gpuops's.

It answers alike for each job in turn, but with no launches and no peak.
"""
import contextlib
import gc
import importlib
import os
import statistics
import sys
import time

import inputs

FEWEST_BATCHES = 3


class NumPy:
    building = contextlib.nullcontext()

    def __init__(self, device):
        pass

    def prepare(self, run):
        return run

    def wait(self, value):
        pass

    def give_back_memory(self):
        pass


class CuPy(NumPy):
    def __init__(self, device):
        inputs.xp.cuda.Device(int(device.partition(":")[2])).use()

    def wait(self, value):
        inputs.xp.cuda.Device().synchronize()

    def give_back_memory(self):
        inputs.xp.get_default_memory_pool().free_all_blocks()


class JaxJit(NumPy):
    def __init__(self, device):
        import jax

        platform, _, ordinal = device.partition(":")
        # With one platform named, JAX fails where it would have fallen back to the CPU.
        jax.config.update("jax_platforms", platform)
        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_device", jax.devices()[int(ordinal or 0)])
        self.prepare, self.wait = jax.jit, jax.block_until_ready


class Torch(NumPy):
    def __init__(self, device):
        self.device = device
        # Only while inputs are built and checked: a default device slows every call into PyTorch.
        self.building = inputs.xp.device(device)

    def wait(self, value):
        if self.device != "cpu":
            inputs.xp.cuda.synchronize(self.device)

    def give_back_memory(self):
        inputs.xp.cuda.empty_cache()


class TorchCompile(Torch):
    def prepare(self, run):
        inputs.xp.compiler.reset()
        return run if hasattr(run, "is_prepared") else inputs.xp.compile(run, dynamic=False)


PEERS = {"numpy": NumPy, "cupy": CuPy, "jax.jit": JaxJit, "torch": Torch, "torch.compile": TorchCompile}


def checksum(results, gives_positions):
    """Positions count from 1 in Lua."""
    total = 0
    for result in results if isinstance(results, tuple) else (results,):
        flat = inputs.cast(result, "float64").ravel() + int(gives_positions)
        total += float((abs(flat) * (1 + inputs.xp.arange(len(flat)) % 7)).mean())
    return total


def time_job(peer, job, budget):
    file, name, batch = job.split()
    with peer.building:
        plain, *arguments = getattr(importlib.import_module(file), name)()
    run = peer.prepare(plain)
    peer.wait(arguments)

    def seconds_a_run(runs):
        start = time.perf_counter()
        for _ in range(runs):
            result = run(*arguments)
        peer.wait(result)
        return (time.perf_counter() - start) / runs

    def time_batches(fewest, seconds):
        times, deadline = [], time.perf_counter() + seconds
        while len(times) < fewest or time.perf_counter() < deadline:
            times.append(seconds_a_run(int(batch)))
        return times

    first = seconds_a_run(1)

    def checksum_of_a_run():
        results = run(*arguments)
        with peer.building:
            return checksum(results, hasattr(plain, "gives_positions"))

    early = checksum_of_a_run() if hasattr(plain, "changes_state") else None
    seconds_a_run(getattr(plain, "warm_runs", 1))
    time_batches(1, budget / 5)
    microseconds = 1e6 * statistics.median_low(time_batches(FEWEST_BATCHES, budget))
    return f"{microseconds} {first} {checksum_of_a_run() if early is None else early}"


def main(name, device, scale, budget, *jobs):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    inputs.choose(name, scale)
    peer = PEERS[name](device)
    for job in jobs:
        try:
            answer = time_job(peer, job, float(budget))
        except Exception as error:
            answer = repr(error)[:200]
        print("result", answer, flush=True)
        gc.collect()
        peer.give_back_memory()


if __name__ == "__main__":
    main(*sys.argv[1:])
