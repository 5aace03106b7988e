"""Run by the Python of Arm's tools: print, last, the reference model's least CPU time on `graph.tosa` and `inputs.npz`.

It leaves the results' bytes in `outputs.npz`.
"""

import time
from pathlib import Path

import numpy as np
from tosa_tools import tosa_reference_model

ROUNDS = 3


def main() -> None:
    graph, inputs = Path("graph.tosa").read_bytes(), list(np.load("inputs.npz").values())
    times = []
    for _ in range(ROUNDS):
        start = time.process_time()
        outputs, status = tosa_reference_model.run(graph, inputs)
        times.append(time.process_time() - start)
        assert status == tosa_reference_model.GraphStatus.TOSA_VALID, status
    np.savez("outputs.npz", *outputs)
    print(min(times))


if __name__ == "__main__":
    main()
