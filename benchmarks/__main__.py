"""Measure each target beside its peer, and print a table. The exit status is 1 if one is missed."""

import argparse
import logging
import sys
from collections.abc import Callable, Iterable, Mapping

import pytest

from benchmarks import memory, models, onnx_models, resize, scaling, text
from benchmarks.figures import HEADER, Figure

ROWS: Mapping[str, Callable[[], Iterable[Figure]]] = {
    "float": models.floats,
    "quantized": models.quantized,
    "lowered": models.lowered,
    "onnx": onnx_models.first_runs,
    "resize": resize.doubled,
    "text": text.many_ops,
    "start-up": text.start_up,
    "constant": text.large_constant,
    "scaling": scaling.tenfold,
    "memory": memory.peaks,
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default all")
    names = parser.parse_args().rows or list(ROWS)
    if unknown := [name for name in names if name not in ROWS]:
        parser.error(f"unknown row '{unknown[0]}'; choose from {', '.join(ROWS)}")
    logging.getLogger("tosa_ext").setLevel(logging.ERROR)
    # As the commands do: glibc pays for each page anew until it has seen a block this large freed.
    bytes(31 << 20)
    print(HEADER)
    missed = False
    for name in names:
        try:
            for figure in ROWS[name]():
                print(figure, flush=True)
                missed |= figure.missed
        except pytest.skip.Exception as reason:  # How the tests' helpers tell of an absent model or tool.
            print(f"skipped {name}: {reason}", file=sys.stderr)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
