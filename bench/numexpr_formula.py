"""Turns a workload into one numexpr formula, by running it on text in place of arrays."""
import inspect

import numexpr
import numpy


class Formula:
    def __init__(self, text):
        self.text = text


class Namespace:
    """Constants become float32 variables, since a literal would make numexpr work in float64."""

    def __init__(self):
        self.constants = {}

    def spell(self, value):
        if isinstance(value, Formula):
            return value.text
        return self.constants.setdefault(value, f"constant{len(self.constants)}")

    def apply(self, template, *operands):
        return Formula(template.format(*map(self.spell, operands)))

    def __getattr__(self, name):
        return lambda *operands: Formula(f"{name}({', '.join(map(self.spell, operands))})")


NAMESPACE = Namespace()


def define_operator(name, template):
    setattr(Formula, name, lambda left, right: NAMESPACE.apply(template, left, right))


for operator, sign in {"add": "+", "sub": "-", "mul": "*", "truediv": "/"}.items():
    define_operator(f"__{operator}__", f"({{0}} {sign} {{1}})")
    define_operator(f"__r{operator}__", f"({{1}} {sign} {{0}})")
define_operator("__gt__", "({0} > {1})")


def compile_work(work):
    names = list(inspect.signature(work).parameters)[1:]
    text = work(NAMESPACE, *map(Formula, names)).text
    constants = {name: numpy.float32(value) for value, name in NAMESPACE.constants.items()}
    return lambda *inputs: numexpr.evaluate(text, constants | dict(zip(names, inputs)))
