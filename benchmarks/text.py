"""Reading and printing MLIR through the command line, beside stock `xdsl-opt` and `mlir-opt`."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import tosa_ext
from benchmarks import programs
from benchmarks.figures import Figure
from benchmarks.measure import Usage, best_usages
from tests.oracles.mlir import mlir_opt

_SCRIPTS = Path(sys.executable).parent
TOSA_EXT_OPT = _SCRIPTS / "tosa-ext-opt"


def many_ops() -> Iterator[Figure]:
    ours, peer = _round_trips(programs.chain(10_000), _SCRIPTS / "xdsl-opt", rounds=2)
    yield Figure("parse, verify and print 10,000 ops; xdsl-opt", ours.seconds, peer.seconds, faster=4)


def start_up() -> Iterator[Figure]:
    ours, peer = _round_trips(programs.chain(3), _SCRIPTS / "xdsl-opt", rounds=10)
    yield Figure("start-up on a small file; xdsl-opt", ours.seconds, peer.seconds, at_most=1)


def large_constant() -> Iterator[Figure]:
    mlir_opt("")  # Skips the row if the tool is absent.
    ours, peer = _round_trips(programs.constant(50_000_000 // 4), "mlir-opt-22", rounds=3)
    work = "round trip of a 50 MB constant; mlir-opt"
    yield Figure(work, ours.resident_bytes, peer.resident_bytes, "MB")
    yield Figure(work, ours.seconds, peer.seconds, at_most=2)


def _round_trips(text: str, peer: str | Path, rounds: int) -> list[Usage]:
    """Our usage and the peer's. Both must print the module that they were given."""
    with tempfile.TemporaryDirectory() as folder:
        source, ours, theirs = (Path(folder) / f"{name}.mlir" for name in ("source", "ours", "theirs"))
        source.write_text(text)
        commands = [TOSA_EXT_OPT, source, "-o", ours], [peer, source, "-o", theirs]
        usages = best_usages(*commands, rounds=rounds)
        same = tosa_ext.load(ours).is_structurally_equivalent(tosa_ext.load(theirs))
        assert same, f"{peer} prints another module"
        return usages
