"""One small change to a right program: in an attribute, a constant, an operand or an op."""

import numpy as np
from xdsl.dialects.builtin import DenseArrayBase, FloatAttr, IntegerAttr
from xdsl.rewriter import Rewriter
from xdsl.utils.exceptions import VerifyException

from tosa_ext.dialects import tosa
from tosa_ext.dialects.base import ConstantOp, DenseAttr, TensorOp
from tosa_ext.dialects.verifier import verify
from tosa_ext.errors import Error

SIBLINGS = [
    (tosa.AddOp, tosa.SubOp, tosa.MaximumOp, tosa.MinimumOp, tosa.IntDivOp, tosa.PowOp),
    (tosa.BitwiseAndOp, tosa.BitwiseOrOp, tosa.BitwiseXorOp, tosa.AddOp),
    (tosa.LogicalAndOp, tosa.LogicalOrOp, tosa.LogicalXorOp),
    (tosa.LogicalLeftShiftOp, tosa.LogicalRightShiftOp, tosa.ArithmeticRightShiftOp),
    (tosa.EqualOp, tosa.GreaterOp, tosa.GreaterEqualOp),
    (tosa.CeilOp, tosa.FloorOp, tosa.AbsOp),
    (tosa.TanhOp, tosa.ErfOp, tosa.SinOp, tosa.SigmoidOp, tosa.CosOp, tosa.ExpOp),
    (tosa.ReciprocalOp, tosa.RsqrtOp, tosa.LogOp),
    (tosa.ClzOp, tosa.BitwiseNotOp, tosa.AbsOp),
    (tosa.ReduceMaxOp, tosa.ReduceMinOp, tosa.ReduceSumOp, tosa.ReduceProductOp),
    (tosa.ReduceAllOp, tosa.ReduceAnyOp),
]


def mutant(module, kind, random):
    """A valid copy with one change of this kind, and the change in words; None if none is found."""
    for _ in range(20):
        copy = module.clone()
        ops = [op for op in copy.walk() if isinstance(op, TensorOp)]
        try:
            if change := MUTATIONS[kind](random.choice(ops), random):
                verify(copy)
                return copy, change
        except (Error, VerifyException, OverflowError):
            continue
    return None


def nudged(value, is_float, random):
    """Mostly the least change that is more than rounding."""
    if not is_float:
        return value + random.choice([-1, 1])
    if not value or not np.isfinite(value):
        return random.choice([2.0**-6, -1.0, 1000.0])
    return value * random.choice([1 + 2**-6, 1 - 2**-6, 1.125, -1])


def change_attribute(op, random):
    if isinstance(op, ConstantOp) or not op.PROPS:
        return None
    key = random.choice(list(op.PROPS))
    prop, old, stored = op.PROPS[key], getattr(op, key), op.properties.get(key)
    if prop.enum:
        new = prop.wrap(random.choice([case for case in prop.enum.CASES if case != old]))
    elif isinstance(old, bool):
        new = prop.wrap(not old)
    elif isinstance(stored, FloatAttr):
        new = FloatAttr(nudged(stored.value.data, True, random), stored.type)
    elif isinstance(stored, IntegerAttr):
        new = IntegerAttr(nudged(stored.value.data, False, random), stored.type)
    elif isinstance(stored, DenseArrayBase) and len(old) > 1:
        # Moving a step from one entry to another often keeps the result's shape.
        values, (a, b) = list(old), random.sample(range(len(old)), 2)
        values[a], values[b] = random.choice([(old[b], old[a]), (old[a] + 1, old[b] - 1), (old[a] + 1, old[b])])
        new = prop.wrap(values)
    else:
        return None
    op.properties[key] = new
    return new != stored and f"{op.name} gets {key} = {new}"


def change_constant(op, random):
    if not isinstance(op, ConstantOp) or not op.array().size:
        return None
    array = op.dense().array().copy()
    at = random.randrange(array.size)
    old = array.flat[at]
    with np.errstate(all="ignore"):
        new = not old if array.dtype == bool else nudged(old.item(), array.dtype.kind not in "iu", random)
        array.reshape(-1)[at] = new  # Past the type's range this raises OverflowError, and there is no mutant.
    op.properties["values"] = DenseAttr.of(array, op.dense().type.element_type)
    return f"element {at} of a constant becomes {array.flat[at]} for {old}"


def change_operand(op, random):
    if not op.operands:
        return None
    index, operands = random.randrange(len(op.operands)), list(op.operands)
    old, earlier = operands[index], [*op.parent.args]
    for each in op.parent.ops:
        if each is op:
            break
        earlier += each.results
    if not (others := [value for value in earlier if value.type == old.type and value is not old]):
        return None
    new = random.choice(others)
    op.operands = [old if each is new else new if at == index else each for at, each in enumerate(operands)]
    return f"{op.name} gets another operand {index}"


def change_op(op, random):
    others = [each for family in SIBLINGS if type(op) in family for each in family if each is not type(op)]
    if others and random.random() < 0.75:
        other = random.choice(others)
        kept = {key: value for key, value in op.properties.items() if key in other.PROPS}
        if other is tosa.ArithmeticRightShiftOp:
            kept["round"] = other.PROPS["round"].wrap(False)
        Rewriter.replace_op(op, other.create(operands=op.operands, result_types=op.result_types, properties=kept))
        return f"{op.name} becomes {other.name}"
    if len(op.results) == 1 and op.operands and op.operands[0].type == op.results[0].type:
        Rewriter.replace_op(op, [], [op.operands[0]], safe_erase=False)
        return f"{op.name} is dropped"
    return None


MUTATIONS = {"attribute": change_attribute, "constant": change_constant, "operand": change_operand, "op": change_op}
