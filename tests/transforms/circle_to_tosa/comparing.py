"""Running a lowered module in place of the Circle one."""

import numpy as np

import tosa_ext

PIPELINE = "circle-to-tosa,lower-resize-modes"


def run_lowered(module, inputs, expected, run=tosa_ext.run):
    """Its results, in the types of the expected ones. `run` is ours or that of Arm's reference model."""
    lowered = tosa_ext.transform(module, f"{PIPELINE},tosa-validate")
    held_as = {"uint8": np.int8, "int64": np.int32}
    results = run(lowered, *(x.astype(held_as.get(x.dtype.name, x.dtype)) for x in inputs))
    # Arm's model writes narrow integers as wider ones.
    return [result.astype(like.dtype) for result, like in zip(results, expected, strict=True)]
