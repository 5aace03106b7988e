"""An explanation as a picture."""

from collections.abc import Sequence
from typing import BinaryIO

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tosa_ext.lab.explain.picks import Picks, heading, length_of, picks_of
from tosa_ext.lab.explain.subjects import Subject

MAX_ROWS = 12
_OUTPUTS = 32


def plot(subjects: Sequence[Subject], stream: BinaryIO) -> None:
    """A PNG with a row of panels for each axis, and in it a panel for each mode."""
    sides = [(subject, side) for subject in subjects for side in subject.sides][:MAX_ROWS]
    figure = Figure(figsize=(15, 0.4 + 3.6 * len(sides)), layout="constrained")
    for row, (subject, side) in zip(figure.subfigures(len(sides), squeeze=False).flat, sides, strict=True):
        length = length_of(side)
        picks = picks_of(side, list(range(min(length or _OUTPUTS, _OUTPUTS))))
        part = "" if len(picks.outputs) == length else f" (the first {_OUTPUTS} outputs)"
        # A model's names are text, not formulas.
        row.suptitle(f"{subject.title[-150:]}\n{heading(side)}{part}", parse_math=False)
        panels = row.subplots(1, len(picks.rows), sharey=True)
        for panel, name in zip(panels, picks.rows, strict=True):
            _draw(panel, picks, name)
        panels[0].set_ylabel("source pixel")
        panels[0].legend(loc="upper left")
    figure.savefig(stream, format="png", dpi=100)


def _draw(panel: Axes, picks: Picks, name: str) -> None:
    samples, pixels = [float(sample) for sample in picks.samples], picks.rows[name]
    panel.vlines(picks.outputs, samples, pixels, color="0.6", linewidth=1)
    panel.plot(picks.outputs, pixels, "s", color="tab:orange", markersize=7, label="pixel picked")
    panel.plot(picks.outputs, samples, ".-", color="tab:blue", linewidth=0.7, label="sample point")
    panel.set(title=name, xlabel="output position")
    panel.grid(axis="y", color="0.9")
    panel.set_axisbelow(True)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
