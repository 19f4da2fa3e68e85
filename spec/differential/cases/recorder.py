"""Writes cases as a Lua chunk, with their inputs and answers in .npy files.

A group is some named inputs, each in a layout drawn by the seed, and Lua expressions over them:

    group = recorder.group("cumsum", a=array)
    group.expect("a:cumsum(1)", lambda: np.cumsum(array, 0), ulps(4))
"""

import numpy as np

from values import BFLOAT16, COMPLEX, INTEGRAL, finfo, pick

LAYOUTS = ["contiguous", "reversed", "stepped", "transposed", "pitched", "unaligned"]


def lua(value):
    """A Python number, string, list or dict as Lua text."""
    if isinstance(value, (np.ndarray, np.generic)):
        return lua(value.tolist())
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, complex):
        return f"gpu.complex({lua(value.real)}, {lua(value.imag)})"
    if isinstance(value, float) and not np.isfinite(value):
        return f"({np.nan_to_num(value, posinf=1, neginf=-1)} / 0)"
    if isinstance(value, int) and value == -2**63:
        return "math.mininteger"
    if isinstance(value, (int, float)):
        return f"({value!r})" if value < 0 else repr(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {lua(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "{" + ", ".join(map(lua, value)) + "}"
    return f'"{value}"'


def ulps(count, size=None, where=True):
    """Allows `count` units in the last place of the answer, or of `size`; anything off `where`."""
    def allowance(answer):
        if answer.dtype in INTEGRAL:
            return np.where(where, np.zeros(answer.shape), np.inf)
        info = finfo(answer.dtype)
        basis = np.abs(np.nan_to_num(answer.astype(np.clongdouble), posinf=0, neginf=0))
        basis = np.maximum(basis, np.nan_to_num(0 if size is None else size, posinf=0))
        steps = count * np.maximum(basis * float(info.eps), float(info.smallest_subnormal))
        # A real zero keeps its sign even where other answers may be a little off.
        exact = (answer == 0) & (answer.dtype not in COMPLEX) & (size is None)
        return np.where(where, np.where(exact, 0, steps), np.inf)
    return allowance


def either_zero(answer):
    """Exact, but for the sign of a zero, which NumPy leaves to the processor."""
    return np.where(answer == 0, np.finfo(float).smallest_subnormal, 0)


class Group:
    def __init__(self, recorder, name, inputs):
        self.recorder, self.name, self.inputs, self.cases = recorder, name, inputs, []

    def expect(self, text, reference, allowance=None):
        """The Lua expression must give what reference() does, or fail if NumPy refuses."""
        try:
            answer = np.asarray(reference())
        except (TypeError, ValueError, OverflowError, IndexError):
            fields = {"refused": True}
        else:
            fields = self.recorder.answer(answer, allowance)
        self.cases.append(f"{{ text = [==[{text} ]==], run = function({', '.join(self.inputs)})"
                          f" return {text} end, {lua(fields)[1:]}")

    def expect_write(self, statement, target, change, allowance=None):
        """The statement writes to the input `t`, which must end up as change() leaves `target`."""
        def reference():
            changed = target.copy()
            change(changed)
            return changed
        self.expect(f"(function() {statement} return t end)()", reference, allowance)

    def source(self):
        return (f"{{ name = {lua(self.name)},\n"
                f"inputs = function() return {', '.join(self.inputs.values())} end,\n"
                "cases = {\n" + ",\n".join(self.cases) + "} }")


class Recorder:
    def __init__(self, folder, rng):
        self.folder, self.rng, self.groups, self.file_count = folder, rng, [], 0

    def pick(self, choices):
        return pick(self.rng, choices)

    def group(self, name, layout=None, **arrays):
        layouts = {key: layout or self.pick(LAYOUTS) for key in arrays}
        inputs = {key: self.laid_out(array, layouts[key]) for key, array in arrays.items()}
        described = [f"{key} {array.dtype} {lua(array.shape)} {layouts[key]}"
                     for key, array in arrays.items()]
        self.groups.append(Group(self, "; ".join([name] + described), inputs))
        return self.groups[-1]

    def save(self, array):
        self.file_count += 1
        np.save(f"{self.folder}/{self.file_count}.npy", np.array(array, order="C"))
        return self.file_count

    def answer(self, array, allowance):
        fields = {"dtype": array.dtype, "shape": ",".join(map(str, array.shape)),
                  "expected": self.save(array.astype("f4") if array.dtype == BFLOAT16 else array)}
        if allowance:
            allowed = np.broadcast_to(allowance(array), array.shape).astype(float)
            fields["allowances"] = self.save(allowed.repeat(2 if array.dtype in COMPLEX else 1))
        return fields

    def loaded(self, array):
        if array.dtype == BFLOAT16:
            return f'read({self.save(array.view("u2"))}):view "bfloat16"'
        return f"read({self.save(array)})"

    def laid_out(self, array, layout):
        """Lua text for these values in that layout. What NumPy has broadcast stays broadcast."""
        if array.size == 0 or array.ndim == 0:
            return self.loaded(array)
        if 0 in array.strides and not array.flags.writeable:
            stored = array[tuple(slice(None if stride else 1) for stride in array.strides)].copy()
            return f"{self.laid_out(stored, layout)}:broadcast_to {lua(array.shape)}"
        if layout == "reversed":
            return f"{self.loaded(np.flip(array))}:flip()"
        if layout == "stepped":
            spread = np.ones([2 * extent for extent in array.shape], array.dtype)
            spread[(slice(1, None, 2),) * array.ndim] = array
            return f"({self.loaded(spread)})[{lua([[2, -1, 2]] * array.ndim)}]"
        if layout == "transposed":
            return f"({self.loaded(array.T)}).T"
        if layout == "pitched":
            return f"{self.loaded(array)}:copy {{ pitch = true }}"
        if layout == "unaligned":
            shifted = np.concatenate([np.ones(1, array.dtype), array.ravel()])
            return f"({self.loaded(shifted)})[{{{{2, -1}}}}]:reshape {lua(array.shape)}"
        return self.loaded(array)

    def finish(self):
        with open(f"{self.folder}/cases.lua", "w") as file:
            groups = ",\n".join(group.source() for group in self.groups)
            file.write(f"local gpu, read = ...\nreturn {{\n{groups}\n}}\n")
