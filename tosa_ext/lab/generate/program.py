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
from tosa_ext.lab.generate.block_maker import BlockMaker, ProgramState, shape_of
from tosa_ext.lab.generate.numbers import i48
from tosa_ext.lab.generate.recipe import RECIPES, OpType, Recipe
from tosa_ext.lab.queries import element_type
from tosa_ext.workbench import Workbench

_FAMILIES = (elementwise, conversions, layout, windows, control)
"""Importing these modules fills the table of recipes."""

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

_SUPPORTING_OPS: Sequence[OpType] = (
    tosa.ConstOp,
    tosa.ConstShapeOp,
    tosa.VariableReadOp,
    tosa.VariableWriteOp,
    tosa.YieldOp,
)
GENERATED_OPS = frozenset(op_type.name for op_type in (*RECIPES, *_SUPPORTING_OPS))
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
    maker = BlockMaker(state)
    # The first op goes round all recipes, so that even a short run has every op.
    x = _start(maker, _ALL[(seed + number) % len(_ALL)])
    for _ in range(random.randint(1, 7)):
        x = _step(maker, x)
    if state.is_constant:
        # Many folders take only splats of one shape, and a chain soon runs into 0 or an end of its type.
        for recipe in random.choices(_FOLDED, [each.weight for each in _FOLDED], k=3):
            _start(maker, recipe)
    made = [value for value in maker.values if isinstance(value.owner, Operation)]
    results = list(dict.fromkeys(value for value in made if maker.chance(0.08 if value.uses else 0.97))) or [x]
    maker.block.add_op(ReturnOp(*results))
    function = FuncOp(state.name, (maker.block.arg_types, [value.type for value in results]), Region(maker.block))
    return ModuleOp([*state.variables, function])


@cache
def _built_in() -> InForce:
    """No proposal may change what a seed gives."""
    return Workbench().in_force


def _start(maker: BlockMaker, recipe: Recipe) -> SSAValue:
    element, shape = maker.choice(*recipe.elements), maker.sizes(maker.choice(*recipe.ranks))
    return recipe.emit(maker, maker.source(element, shape, constant=float(element == i48)))


def _step(maker: BlockMaker, x: SSAValue) -> SSAValue:
    op, kind = x.owner, maker.random.random()
    is_small = math.prod(shape_of(x)) <= _LARGE
    last = RECIPES.get(type(op)) if isinstance(op, tosa.TosaOp) else None
    if last and is_small:
        if kind < 0.22 and last.takes(x):
            return last.emit(maker, x)
        if kind < 0.55 and (followers := [each for each in _FOLLOWERS[type(op)] if each.takes(x)]):
            return maker.choice(*followers).emit(maker, x)
        if kind > 0.96 and isinstance(op, Operation) and not op.regions:
            # The same op once more, for whatever removes repeats.
            maker.values += maker.builder.insert(op.clone()).results
            return maker.values[-1]
    (recipe,) = maker.random.choices(_ALL, [each.weight for each in _ALL])
    if is_small and recipe.takes(x) and maker.chance(0.7):
        return recipe.emit(maker, x)
    earlier = [value for value in maker.values if recipe.takes(value) and math.prod(shape_of(value)) <= _LARGE]
    if earlier and maker.chance(0.5):
        return recipe.emit(maker, maker.choice(*earlier))
    if is_small and element_type(x) in recipe.elements and element_type(x) != i48 and maker.chance(0.5):
        return recipe.emit(maker, layout.reshape_to_rank(maker, x, maker.choice(*recipe.ranks)))
    return _start(maker, recipe)


def _same_type(maker: BlockMaker, x: SSAValue) -> SSAValue:
    nested: Sequence[OpType] = (tosa.IfOp, tosa.WhileOp) if maker.depth < _DEEPEST else ()
    recipes = (RECIPES[each] for each in (*_KEEP_THE_TYPE, *nested))
    result = maker.choice(*(each for each in recipes if each.takes(x))).emit(maker, x)
    if shape_of(result) != shape_of(x):
        start = maker.shape_constant([0] * len(shape_of(x)))
        result = maker.emit(tosa.SliceOp, result, start, maker.shape_constant(shape_of(x)))
    if element_type(result) == element_type(x):
        return result
    # Only a product of narrow integers, or a choice by a condition, has another type.
    return x if element_type(x) == i1 else conversions.cast_to(maker, result, element_type(x))
