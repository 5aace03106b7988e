"""The reference's lists of what is left out are complete, and name nothing that is there."""

from fnmatch import filter as matching

from tools.left_out import NOT_LOWERED, NOT_OPS, PARTLY_LOWERED
from tosa_ext.dialects import circle
from tosa_ext.dialects.base import ConstantOp, YieldOp
from tosa_ext.formats.circle.tables import enum_names
from tosa_ext.transforms.circle_to_tosa import own_patterns


def test_each_operator_of_the_schema_is_an_op_or_is_listed():
    ours = {op.OPERATOR.code for op in circle.CIRCLE.ops if op.OPERATOR}
    missing = set(enum_names("BuiltinOperator").values()) - ours
    found = [matching(missing, pattern) for patterns in NOT_OPS for pattern in patterns.split()]
    assert all(found)
    assert sorted(code for codes in found for code in codes) == sorted(missing)


def test_each_op_has_a_pattern_or_is_listed():
    ops, patterns = {op.name.removeprefix("circle."): op for op in circle.CIRCLE.ops}, own_patterns().by_class
    need_none = ConstantOp | YieldOp | circle.NoValueOp | circle.PseudoSparseConstOp
    without = {name for name, op in ops.items() if op not in patterns and not issubclass(op, need_none)}
    assert without <= set(" ".join(NOT_LOWERED).split())
    assert set(" ".join([*NOT_LOWERED, *PARTLY_LOWERED]).split()) <= set(ops)
