"""Random TOSA 1.0 programs that are valid, and defined on every input.

A program is a few chains of ops. The next op is often the last one again, or one that rewrites look for after it.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from random import Random

from xdsl.dialects.builtin import ModuleOp, i1
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Operation, Region, SSAValue

from tosa_ext.dialects import tosa
from tosa_ext.dialects.context import InForce
from tosa_ext.errors import Error
from tosa_ext.lab.generate import control, conversions, elementwise, layout, windows
from tosa_ext.lab.generate.draft import Draft, ProgramState, element_type, shape_of
from tosa_ext.lab.generate.numbers import i48
from tosa_ext.lab.generate.recipe import RECIPES, OpType, Recipe
from tosa_ext.workbench import Workbench

_FAMILIES = (elementwise, conversions, layout, windows, control)
"""Importing them fills the table of recipes."""

_LARGE = 200
"""A chain ends at a value of more elements than this."""
_DEEPEST = 2

_WINDOWS: Sequence[OpType] = (
    tosa.Conv2DOp,
    tosa.Conv3DOp,
    tosa.DepthwiseConv2DOp,
    tosa.TransposeConv2DOp,
    tosa.AvgPool2dOp,
    tosa.MaxPool2dOp,
)
_ARITHMETIC: Sequence[OpType] = (tosa.AddOp, tosa.SubOp, tosa.MulOp, tosa.IntDivOp, tosa.NegateOp, tosa.AbsOp)
_BOUNDS: Sequence[OpType] = (tosa.ClampOp, tosa.MaximumOp, tosa.MinimumOp)
_MOVES: Sequence[OpType] = (tosa.ReshapeOp, tosa.TransposeOp, tosa.SliceOp, tosa.ReverseOp, tosa.TileOp, tosa.ConcatOp)
_CONVERSIONS: Sequence[OpType] = (tosa.CastOp, tosa.RescaleOp, tosa.TableOp, tosa.ClampOp)
_TESTS: Sequence[OpType] = (tosa.EqualOp, tosa.GreaterOp, tosa.GreaterEqualOp, tosa.LogicalNotOp)
_LOGIC: Sequence[OpType] = (tosa.LogicalNotOp, tosa.LogicalAndOp, tosa.LogicalOrOp, tosa.LogicalXorOp)
_BITS: Sequence[OpType] = (tosa.BitwiseNotOp, tosa.BitwiseAndOp, tosa.BitwiseOrOp, tosa.BitwiseXorOp)
_SHIFTS: Sequence[OpType] = (tosa.LogicalLeftShiftOp, tosa.LogicalRightShiftOp, tosa.ArithmeticRightShiftOp)
_POWERS: Sequence[OpType] = (tosa.ExpOp, tosa.LogOp, tosa.ReciprocalOp, tosa.RsqrtOp, tosa.PowOp)
_ROUNDINGS: Sequence[OpType] = (tosa.FloorOp, tosa.CeilOp, tosa.CastOp)
_PAIRS: Iterable[tuple[Sequence[OpType], Sequence[OpType]]] = (
    ([tosa.PadOp], [*_WINDOWS, *_WINDOWS, tosa.SliceOp, tosa.SliceOp]),
    ([tosa.ConcatOp, tosa.TileOp], [tosa.SliceOp] * 6),
    ([tosa.TransposeOp], [*_ARITHMETIC, *_BOUNDS, tosa.MatMulOp, tosa.ReduceSumOp, tosa.ReduceMaxOp, tosa.PadOp]),
    ([*_WINDOWS, tosa.MatMulOp], [tosa.AddOp, tosa.MulOp, tosa.ClampOp, tosa.RescaleOp, tosa.SliceOp]),
    ([*_ARITHMETIC, *_BOUNDS], [tosa.TransposeOp, tosa.ReshapeOp]),
    (_TESTS, [tosa.SelectOp, tosa.SelectOp, tosa.LogicalNotOp]),
    (_POWERS, [tosa.MulOp]),
    *((kin, kin) for kin in (_ARITHMETIC, _BOUNDS, _MOVES, _CONVERSIONS, _LOGIC, _BITS, _SHIFTS, _POWERS, _ROUNDINGS)),
)
"""Ops, and ops that rewrites merge with them, cancel against them or move across them."""
_FOLLOWERS: Mapping[type[object], Sequence[Recipe]] = {
    op_type: [RECIPES[second] for firsts, seconds in _PAIRS if op_type in firsts for second in seconds]
    for op_type in RECIPES
}
_KEEP_THE_TYPE: Sequence[OpType] = (*_ARITHMETIC, *_BOUNDS, *_LOGIC, *_BITS, *_POWERS, tosa.SelectOp)
_ALL = sorted(RECIPES.values(), key=lambda each: each.op_type.name)

_FOLDED_OPS: Sequence[OpType] = (*_ARITHMETIC, *_BOUNDS, *_TESTS, *_ROUNDINGS, tosa.ReciprocalOp)
_FOLDED = [RECIPES[each] for each in dict.fromkeys(_FOLDED_OPS)]

_HELPERS: Sequence[OpType] = (tosa.ConstOp, tosa.ConstShapeOp, tosa.VariableReadOp, tosa.VariableWriteOp, tosa.YieldOp)
GENERATED_OPS = frozenset(op_type.name for op_type in (*RECIPES, *_HELPERS))
"""All of the dialect but `custom`, which has no meaning to compare, and `apply_scale`, which TOSA 1.0 lacks."""


def program_name(number: int) -> str:
    return f"program_{number}"


def generated_program(seed: int, number: int) -> ModuleOp:
    """A module of one function, which depends on nothing but the two numbers."""
    random = Random(f"{seed} {number}")
    # The builder refuses an invalid op. A rare slip in a recipe must not end a user's long run, so draw once more.
    with suppress(Error):
        return drawn_program(random, seed, number)
    return drawn_program(random, seed, number)


def drawn_program(random: Random, seed: int, number: int) -> ModuleOp:
    state = ProgramState(
        program_name(number), random, _built_in(), random.choice((0.05, 0.05, 0.05, 0.2, 1, 1)), _same_type
    )
    draft = Draft(state)
    # Taking the first op in turn puts every op in even a short run.
    x = _start(draft, _ALL[(seed + number) % len(_ALL)])
    for _ in range(random.randint(1, 7)):
        x = _step(draft, x)
    if state.is_constant:
        # Many folders take only splats of one shape, and a chain soon runs into 0 or an end of its type.
        for recipe in random.choices(_FOLDED, [each.weight for each in _FOLDED], k=3):
            _start(draft, recipe)
    made = [value for value in draft.values if isinstance(value.owner, Operation)]
    results = list(dict.fromkeys(value for value in made if draft.chance(0.08 if value.uses else 0.97))) or [x]
    draft.block.add_op(ReturnOp(*results))
    function = FuncOp(state.name, (draft.block.arg_types, [value.type for value in results]), Region(draft.block))
    return ModuleOp([*state.variables, function])


@cache
def _built_in() -> InForce:
    """No proposal may change what a seed gives."""
    return Workbench().in_force


def _start(draft: Draft, recipe: Recipe) -> SSAValue:
    element, shape = draft.choice(*recipe.elements), draft.sizes(draft.choice(*recipe.ranks))
    return recipe.emit(draft, draft.source(element, shape, constant=float(element == i48)))


def _step(draft: Draft, x: SSAValue) -> SSAValue:
    op, kind = x.owner, draft.random.random()
    is_small = math.prod(shape_of(x)) <= _LARGE
    last = RECIPES.get(type(op)) if isinstance(op, tosa.TosaOp) else None
    if last and is_small:
        if kind < 0.22 and last.takes(x):
            return last.emit(draft, x)
        if kind < 0.55 and (followers := [each for each in _FOLLOWERS[type(op)] if each.takes(x)]):
            return draft.choice(*followers).emit(draft, x)
        if kind > 0.96 and isinstance(op, Operation) and not op.regions:
            # The same op once more, for whatever removes repeats.
            draft.values += draft.builder.insert(op.clone()).results
            return draft.values[-1]
    (recipe,) = draft.random.choices(_ALL, [each.weight for each in _ALL])
    if is_small and recipe.takes(x) and draft.chance(0.7):
        return recipe.emit(draft, x)
    earlier = [value for value in draft.values if recipe.takes(value) and math.prod(shape_of(value)) <= _LARGE]
    if earlier and draft.chance(0.5):
        return recipe.emit(draft, draft.choice(*earlier))
    if is_small and element_type(x) in recipe.elements and element_type(x) != i48 and draft.chance(0.5):
        return recipe.emit(draft, layout.reshape_to_rank(draft, x, draft.choice(*recipe.ranks)))
    return _start(draft, recipe)


def _same_type(draft: Draft, x: SSAValue) -> SSAValue:
    nested: Sequence[OpType] = (tosa.IfOp, tosa.WhileOp) if draft.depth < _DEEPEST else ()
    recipes = (RECIPES[each] for each in (*_KEEP_THE_TYPE, *nested))
    result = draft.choice(*(each for each in recipes if each.takes(x))).emit(draft, x)
    if shape_of(result) != shape_of(x):
        start = draft.shape_constant([0] * len(shape_of(x)))
        result = draft.emit(tosa.SliceOp, result, start, draft.shape_constant(shape_of(x)))
    if element_type(result) == element_type(x):
        return result
    # Only a product of narrow integers, or a choice by a condition, has another type.
    return x if element_type(x) == i1 else conversions.cast_to(draft, result, element_type(x))
