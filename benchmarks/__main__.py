"""Measure each target beside its peer, and end with the table of docs/performance.md.

The figures behind each row go to standard error as they are measured. The exit status is 1 if a target is missed.
"""

import argparse
import logging
import sys
from collections.abc import Callable, Iterable, Mapping

import pytest

from benchmarks import lowering, memory, models, onnx_models, resize, scaling, text
from benchmarks.figures import HEADER, Figure

ROWS: Mapping[str, Callable[[], Iterable[Figure]]] = {
    "float": models.floats,
    "quantized": models.quantized,
    "lowered": models.lowered,
    "onnx": onnx_models.first_runs,
    "resize": resize.doubled,
    "lowering": lowering.whole_commands,
    "text": text.many_ops,
    "start-up": text.start_up,
    "constant": text.large_constant,
    "dropping": memory.dropped_models,
    "memory": memory.running_models,
    # These come last, since the commands that they run in this process tune it.
    "more-ops": scaling.more_ops,
    "more-data": scaling.more_data,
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
    table = []
    for name in names:
        try:
            for figure in ROWS[name]():
                print(figure, file=sys.stderr, flush=True)
                table += [figure] * figure.has_target
        except pytest.skip.Exception as reason:  # How the tests' helpers tell of an absent model or tool.
            print(f"skipped {name}: {reason}", file=sys.stderr)
    print("", HEADER, *table, sep="\n")
    return int(any(figure.missed for figure in table))


if __name__ == "__main__":
    sys.exit(main())
