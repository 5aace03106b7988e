"""Lower the four rounding modes to plain TOSA, run both stages, and show the results side by side."""

from pathlib import Path

import numpy as np

import tosa_ext

MODES = ["ROUND_PREFER_CEIL", "ROUND_PREFER_FLOOR", "FLOOR", "CEIL"]

source = tosa_ext.load(Path(__file__).with_name("four_modes.mlir"))
lowered = tosa_ext.transform(source, "lower-resize-modes,tosa-validate,cse")
print("examples/four_modes.mlir, lowered to legal TOSA:\n")
print(tosa_ext.to_text(lowered))

print("The pixels 10 20 30, sampled every quarter of a pixel:\n")
print(f"{'sample at':20}" + "".join(f"{position / 4:5g}" for position in range(9)))
for mode, before, after in zip(MODES, tosa_ext.run(source), tosa_ext.run(lowered), strict=True):
    np.testing.assert_array_equal(after, before)
    print(f"{mode:20}" + "".join(f"{pixel:5}" for pixel in after.ravel()))
print("\nEach lowered resize gives the same pixels as the extended one.")
