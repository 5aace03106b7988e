"""Whether two programs really differ, decided without `check`: by the prover, and by plain runs on random inputs."""

import ml_dtypes
import numpy as np

from tosa_ext.dialects.base import TensorInfo, dtype_of
from tosa_ext.dialects.base.elements import range_if_integer
from tosa_ext.dialects.functions import entry_function
from tosa_ext.errors import Error
from tosa_ext.lab.prove import ProofSettings, prove_module

DIFFERENT, SAME, UNKNOWN = "different", "proved equal", "undecided"
FIRST_SAMPLES, SAMPLES = 60, 3000
CALLS = 2


def sample(argument, generator):
    """Random bits, small whole numbers, or a bell curve of any width."""
    info, kind = TensorInfo.of_type(argument.type), generator.integers(4)
    dtype, bounds = dtype_of(info.element), range_if_integer(info.element)
    if kind == 0 and bounds:
        return np.asarray(generator.integers(*bounds, info.shape, dtype, endpoint=True))
    if kind == 0:
        return np.asarray(generator.integers(256**dtype.itemsize, size=info.shape), f"u{dtype.itemsize}").view(dtype)
    width = 2.0 ** generator.uniform(*((0, 8 * dtype.itemsize) if bounds else (-8, 12)))
    values = generator.integers(-3, 4, info.shape) if kind == 1 else generator.normal(0, width, info.shape)
    return np.asarray(np.clip(np.rint(values), *bounds) if bounds else values).astype(dtype)


def beyond_rounding(expected, actual):
    """Floats must be apart by 0.1%, or 16 steps of a narrow type, and by more than the least normal number."""
    if expected.shape != actual.shape or expected.dtype.kind in "biu":
        return not np.array_equal(expected, actual)
    info, a, b = ml_dtypes.finfo(expected.dtype), expected.astype(np.float64), actual.astype(np.float64)
    rtol, atol = max(1e-3, 16 * float(info.eps)), float(info.smallest_normal)
    return not np.isclose(a, b, rtol, atol, equal_nan=True).all()


def any_bit(expected, actual):
    return expected.tobytes() != actual.tobytes()


class Pair:
    def __init__(self, workbench, module, other):
        self.workbench, self.modules = workbench, (module, other)
        self.sides = [(workbench.executor(each), entry_function(each)) for each in self.modules]

    def differs_on(self, calls, differs=beyond_rounding):
        """On calls in a row: in a result, in a variable, or in that only the first program takes them."""
        seen = []
        for executor, function in self.sides:
            executor.state.clear()
            try:
                arrays = [array for inputs in calls for array in executor.run(function, inputs)]
            except Error:
                return bool(seen)
            seen.append(dict(enumerate(arrays)) | {key.sym_name: held for key, held in executor.state.items()})
        return any(differs(array, seen[1].get(key, array)) for key, array in seen[0].items())

    def verdict(self, generator):
        arguments = self.sides[0][1].args
        has_state = len(self.modules[0].ops) > 1

        def sampling_finds(count):
            draws = ([[sample(x, generator) for x in arguments] for _ in range(CALLS**has_state)] for _ in range(count))
            return any(map(self.differs_on, draws))

        with np.errstate(all="ignore"):
            if sampling_finds(FIRST_SAMPLES if arguments else 1):
                return DIFFERENT
            proof = prove_module(self.workbench, *self.modules, ProofSettings(timeout=2))
            if proof:
                return SAME
            if proof.counterexample is not None and not has_state and self.differs_on([proof.counterexample]):
                return DIFFERENT
            return DIFFERENT if arguments and sampling_finds(SAMPLES) else UNKNOWN
