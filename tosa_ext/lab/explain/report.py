"""An explanation as text."""

import textwrap
from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp

from tosa_ext.dialects import tosa
from tosa_ext.errors import Error
from tosa_ext.formats.mlir import print_module
from tosa_ext.lab.explain.picks import departures, heading, length_of, picks_of
from tosa_ext.lab.explain.subjects import ImageSide, Subject
from tosa_ext.sampling.axis import Axis, side_faults
from tosa_ext.sampling.lowering import plan_nearest
from tosa_ext.sampling.modes import NearestMode
from tosa_ext.sampling.plan import MAX_PIECES, AxisPlan, plan_table
from tosa_ext.sampling.shift import legal_shift
from tosa_ext.transforms.to_tosa.resize import max_numerator
from tosa_ext.workbench import Workbench

_COLUMNS = 16


def report(subject: Subject, workbench: Workbench) -> Iterator[str]:
    yield subject.title
    for side in subject.sides:
        yield ""
        yield heading(side)
        yield from _table(side, [mode for mode, _ in subject.programs if mode])
    for mode, program in subject.programs:
        yield ""
        yield f"{mode or 'BILINEAR'}:"
        lowered = program.clone()
        try:
            workbench.apply(lowered, workbench.passes(f"{subject.pipeline},cse,strip-debuginfo"))
        except Error as error:
            yield f"  {error.message}"
            continue
        if mode is None:
            yield "  it blends pixels instead of picking one, so no rounding mode applies"
        elif any(isinstance(op, tosa.ResizeOp) for op in program.walk()):
            yield "  this is TOSA's own op and mode, so it stays as it is"
        else:
            yield from (
                f"  {side.label}: {_reason(side, mode, max_numerator(subject.element))}" for side in subject.sides
            )
        yield textwrap.indent(_body(lowered), "    ")


def _table(side: ImageSide, modes: Sequence[NearestMode]) -> Iterator[str]:
    """All outputs if they are few; else both ends, and the first places where the runtime departs."""
    length = length_of(side)
    shown = set(range(min(length or _COLUMNS, _COLUMNS)))
    if length and length > _COLUMNS:
        shown = {*range(9), *range(length - 3, length), *departures(side, modes[0])[:3]}
    picks = picks_of(side, sorted(shown))
    samples = [f"{float(sample):.2f}" for sample in picks.samples]
    rows: dict[str, Sequence[object]] = {"output": picks.outputs, "samples at": samples, **picks.rows}
    width = 2 + max(len(str(cell)) for cells in rows.values() for cell in cells)
    gaps = ["" if output + 1 in shown or output + 1 == length else " ..." for output in picks.outputs]
    for name, cells in rows.items():
        yield f"  {name:18}" + "".join(f"{cell:>{width}}{gap}" for cell, gap in zip(cells, gaps, strict=True))


def _reason(side: ImageSide, mode: NearestMode, max_n: int) -> str:
    if (places := departures(side, mode)) and side.runtime_picks is not None and side.size:
        cause = f"float32 takes TFLite off the exact line at {len(places)} of its outputs, first at {places[0]}"
        return f"{cause}; {_steps(plan_table(side.runtime_picks, side.size, max_n))}"
    shifted, plan = side.axis.shifted(mode), plan_nearest(side.axis, mode, side.size, max_n, side.label)
    amount = shifted.offset - side.axis.offset
    fault = next(side_faults(side.size, length_of(side)), None) or next(shifted.faults(side.label, max_n), None)
    if fault is None:
        return (
            f"shifting offset and border by {amount:+} is legal" if amount else "needs no shift, and is legal as it is"
        )
    cause = f"after a shift of {amount:+}, {fault}" if amount else fault
    if not any(side_faults(side.size, length_of(side))) and (restated := legal_shift(side.axis, mode, max_n)):
        return f"{cause}; in other terms, {_parameters(restated)}, it is legal for every size"
    return f"{cause}; {_steps(plan)}"


def _steps(plan: AxisPlan) -> str:
    if not plan.pieces:
        return f"slices and resizes would need over {MAX_PIECES} pieces, so a gather picks the pixels"
    if len(plan.pieces) > 1:
        return f"no single resize picks these pixels, so {len(plan.pieces)} pieces are made apart and concatenated"
    (chain,) = plan.pieces
    if chain.window is None and len(chain.resizes) == 1:
        return f"at this size one resize with {_parameters(chain.resizes[0])} picks the same pixels"
    steps = [f"slice {chain.window.start}..{chain.window[-1]}"] if chain.window else []
    steps += [f"resize by {axis.n}/{axis.d}" for axis in chain.resizes]
    return (
        f"no single resize picks these pixels, so: {', then '.join(steps)}" if steps else "every pixel stays in place"
    )


def _parameters(axis: Axis) -> str:
    return f"scale {axis.n}/{axis.d}, offset {axis.offset} and border {axis.border}"


def _body(module: ModuleOp) -> str:
    """The ops of the module's one function, less its return."""
    return textwrap.dedent("\n".join(print_module(module).rstrip().splitlines()[2:-3]))
