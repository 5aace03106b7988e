"""Count the forms that small nearest resizes take as legal TOSA: sizes 1..32, three samplings, four modes."""

import itertools
from collections import Counter
from fractions import Fraction

from tosa_ext.sampling.axis import MAX_NUMERATOR
from tosa_ext.sampling.lowering import plan_nearest
from tosa_ext.sampling.modes import NearestMode
from tosa_ext.sampling.onnx import static_axis
from tosa_ext.sampling.shift import legal_shift

SIDES = range(1, 33)
SAMPLINGS = ("asymmetric", "half_pixel", "align_corners")


def form(size: int, length: int, sampling: str, mode: NearestMode) -> str:
    axis = static_axis(sampling, Fraction(length, size), size, length)
    if legal_shift(axis, mode):
        return "one resize, shifted"
    (chain,) = plan_nearest(axis, mode, size, MAX_NUMERATOR, "y").pieces
    steps = ["slice"] * bool(chain.window) + ["resize"] * len(chain.resizes)
    return "one resize, solved for the size" if steps == ["resize"] else " + ".join(steps)


forms = Counter(itertools.starmap(form, itertools.product(SIDES, SIDES, SAMPLINGS, NearestMode)))
for name, count in [*forms.most_common(), ("in all", forms.total())]:
    print(f"{count:6}  {name}")
