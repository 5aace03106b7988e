"""The version of an operator that a runtime must have, as LiteRT's converter numbers them.

A version stands for a type or an option that a kernel learned, so a runtime that is too old refuses the model.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from tosa_ext.formats.circle.kinds import FileKind
from tosa_ext.formats.circle.options import fields_of
from tosa_ext.formats.circle.tables import Table, numbers


@dataclass(frozen=True)
class OperatorUse:
    """An operator of a subgraph. Positions count its inputs from 0, and its outputs from the end."""

    operator: Table
    tensors: Sequence[Table]
    kind: FileKind

    def tensor(self, position: int) -> Table | None:
        indices = self.operator.inputs if position >= 0 else self.operator.outputs
        is_there = indices is not None and -len(indices) <= position < len(indices) and indices[position] >= 0
        return self.tensors[indices[position]] if is_there else None

    def type(self, position: int) -> str:
        tensor = self.tensor(position)
        return "" if tensor is None else self.kind.type_names.get(tensor.type, "")

    def shape(self, position: int) -> list[int]:
        tensor = self.tensor(position)
        return [] if tensor is None else numbers(tensor.shape)

    def scales(self, position: int) -> list[float]:
        tensor = self.tensor(position)
        return [] if tensor is None or tensor.quantization is None else numbers(tensor.quantization.scale)

    def option(self, key: str, default: int = 0) -> object:
        options = self.operator.builtinOptions
        return default if options is None else fields_of(options).get(key, default)


_Test: TypeAlias = Callable[[OperatorUse], object]
_RESULT = -1
_FLOAT8 = "FLOAT8_E4M3FN FLOAT8_E5M2"


def _is(names: str, position: int = 0) -> _Test:
    return lambda use: use.type(position) in names.split()


def _from_or_to(names: str) -> _Test:
    return lambda use: _is(names)(use) or _is(names, _RESULT)(use)


def _all(*tests: _Test) -> _Test:
    return lambda use: all(test(use) for test in tests)


def _sets(*keys: str, default: int = 0) -> _Test:
    return lambda use: any(use.option(key, default) != default for key in keys)


def _weighted(input: str, weights: str, position: int = 1) -> _Test:
    return _all(_is(input), _is(weights, position))


def _rank_above(rank: int) -> _Test:
    return lambda use: len(use.shape(0)) > rank


def _per_axis(position: int) -> _Test:
    return lambda use: len(use.scales(position)) > 1


def _broadcasts_5d(use: OperatorUse) -> bool:
    return use.shape(0) != use.shape(1) and max(len(use.shape(0)), len(use.shape(1))) > 4


def _amplifies(use: OperatorUse) -> bool:
    """Whether a quantized product has a multiplier of 1 or more."""
    first, second, result = (next(iter(use.scales(position)), 0.0) for position in (0, 1, _RESULT))
    return result > 0 and first * second / result >= 1


def _has_sparse_weights(use: OperatorUse) -> bool:
    return (weights := use.tensor(1)) is not None and weights.sparsity is not None


_INT8, _INT16, _FLOAT16, _BYTES = _is("INT8"), _is("INT16"), _is("FLOAT16"), _is("INT8 UINT8")
_PLAIN_INT16 = _all(_INT16, lambda use: not use.scales(0))
_ANY_SCALE_INT16 = _all(_INT16, _sets("pot_scale_int16", default=1))
_HYBRID, _HYBRID_GATES = _weighted("FLOAT32", "INT8"), _weighted("FLOAT32", "INT8", 2)
_ASYMMETRIC = _sets("asymmetric_quantize_inputs")
_STATED_SUMS = _sets("quantized_bias_type")

# The first test that holds gives the version, which is otherwise 1. An entry may name several operators.
_RULES: Mapping[str, Mapping[int, _Test]] = {
    "ABS": {5: _is("INT32"), 4: _PLAIN_INT16, 3: _INT16, 2: _BYTES},
    "ADD": {6: _FLOAT16, 5: _PLAIN_INT16, 4: _is("INT64"), 3: _ANY_SCALE_INT16, 2: _INT8},
    "ARG_MAX ARG_MIN": {3: _is("BOOL"), 2: _INT8},
    "AVERAGE_POOL_2D MAX_POOL_2D GREATER_EQUAL LESS LOGISTIC TANH": {3: _INT16, 2: _INT8},
    "BATCH_MATMUL": {3: _INT16, 2: _INT8, 4: _all(_HYBRID, _ASYMMETRIC)},
    "BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND": {4: _INT16, 3: lambda use: len(use.shape(0)) != 4, 2: _INT8},
    "BIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_RNN": {3: _all(_HYBRID, _ASYMMETRIC), 2: _HYBRID},
    "BROADCAST_TO": {4: _is(_FLOAT8), 3: _is("INT8 INT16"), 2: lambda use: True},
    "CAST": {
        9: _from_or_to(_FLOAT8),
        8: _from_or_to("INT2 UINT4"),
        7: _from_or_to("BFLOAT16"),
        6: _is("INT4"),
        5: _from_or_to("FLOAT16 FLOAT64"),
        4: _from_or_to("UINT16"),
        3: _from_or_to("INT8"),
        2: _from_or_to("UINT32"),
    },
    "CONCATENATION": {7: _is(_FLOAT8), 6: _FLOAT16, 5: _is("INT4"), 4: _is("UINT32"), 3: _INT16, 2: _INT8},
    "CONV_2D": {
        8: _all(_INT16, _STATED_SUMS),
        7: _is("INT4", 1),
        6: lambda use: use.shape(0)[3:] not in ([], use.shape(1)[3:]),
        5: _all(_HYBRID, _per_axis(1)),
        4: _INT16,
        3: _INT8,
        2: _HYBRID,
    },
    "COS SIN": {2: _FLOAT16},
    "DEPTHWISE_CONV_2D": {
        7: _is("INT4", 1),
        6: _all(_HYBRID, _per_axis(1)),
        5: _INT16,
        4: _HYBRID,
        3: _INT8,
        2: _sets("dilation_w_factor", "dilation_h_factor", default=1),
    },
    "DEPTH_TO_SPACE SPACE_TO_DEPTH GREATER LESS_EQUAL L2_NORMALIZATION LOG_SOFTMAX SQUARED_DIFFERENCE SUM": {2: _INT8},
    "DEQUANTIZE": {
        9: _is(_FLOAT8),
        8: _is("UINT4"),
        7: _is("INT2"),
        6: _is("INT4"),
        5: _all(_INT8, _per_axis(0)),
        3: _is("INT16 FLOAT16"),
        2: _INT8,
    },
    "DIV": {2: _broadcasts_5d},
    "DYNAMIC_UPDATE_SLICE": {6: _is("BFLOAT16"), 5: _is("INT4"), 4: _INT16, 3: _FLOAT16, 2: _is("INT64", 2)},
    "EMBEDDING_LOOKUP": {5: _is("INT2", 1), 4: lambda use: use.type(1) == "INT4" or _per_axis(1)(use)},
    "EQUAL": {5: _INT16, 3: _is("STRING"), 2: _INT8},
    "EXP LOG REDUCE_PROD SQRT": {2: _is("INT8 INT16")},
    "FAKE_QUANT": {2: _sets("narrow_range")},
    "FILL": {5: _is(_FLOAT8, 1), 4: _is("FLOAT16", 1), 3: _is("INT8 INT16", 1), 2: _is("BOOL STRING", 1)},
    "FLOOR_DIV": {3: _is("INT8 INT16"), 2: _is("FLOAT32")},
    "FLOOR_MOD": {2: _is("INT8 INT16")},
    "FULLY_CONNECTED": {
        14: _is("INT2", 1),
        13: _weighted("INT16", "INT4"),
        12: _all(_HYBRID, _per_axis(1)),
        11: _all(_weighted("INT16", "INT8"), _STATED_SUMS),
        8: _has_sparse_weights,
        7: _weighted("INT16", "INT16"),
        6: lambda use: len(numbers(use.operator.inputs)) == 2,
        5: _sets("keep_num_dims"),
        4: _weighted("INT8", "INT8"),
        10: _weighted("INT8", "INT4"),
        9: _all(_HYBRID, _ASYMMETRIC),
        3: _HYBRID,
        2: lambda use: use.option("weights_format") == 1,
    },
    "GATHER": {
        8: _is(_FLOAT8),
        7: _is("INT4"),
        6: _is("INT16", 1),
        5: _sets("batch_dims"),
        4: _INT16,
        3: _is("BOOL"),
        2: _INT8,
    },
    "GATHER_ND": {6: _is(_FLOAT8), 5: _is("BOOL"), 4: _is("INT16", 1), 3: _INT16, 2: _is("STRING")},
    "GELU": {3: _FLOAT16, 2: _BYTES},
    "LEAKY_RELU": {2: _INT16},
    # The converter gives both LSTMs version 5 for int16, which LiteRT does not register.
    "LSTM": {2: _sets("kernel_type"), 4: _all(_HYBRID_GATES, _ASYMMETRIC), 3: _HYBRID_GATES},
    "UNIDIRECTIONAL_SEQUENCE_LSTM": {
        4: _sets("diagonal_recurrent_tensors"),
        3: _all(_HYBRID_GATES, _ASYMMETRIC),
        2: _HYBRID_GATES,
    },
    "MAXIMUM MINIMUM": {4: _INT16, 3: _broadcasts_5d, 2: _INT8},
    "MEAN MIRROR_PAD REDUCE_MAX REDUCE_MIN RELU6 RSQRT": {3: _INT16, 2: _INT8},
    "MUL": {
        8: _FLOAT16,
        7: lambda use: _PLAIN_INT16(use) or use.type(0) == "UINT32",
        6: _is("COMPLEX64"),
        5: _is("INT64"),
        4: _INT16,
        3: _amplifies,
        2: _INT8,
    },
    "NOT_EQUAL": {4: _INT16, 3: _is("STRING"), 2: _INT8},
    "PACK": {5: _is(_FLOAT8), 4: _is("UINT32"), 3: _INT16, 2: _INT8},
    "PAD PADV2": {6: _is(_FLOAT8), 5: _is("BOOL"), 4: _rank_above(4), 3: _INT16, 2: _INT8},
    "QUANTIZE": {5: _from_or_to("UINT4"), 4: _from_or_to("INT4"), 3: _per_axis(_RESULT), 2: _is("INT16", _RESULT)},
    "RANGE": {2: _is("INT64")},
    "RELU": {3: _INT16, 2: _BYTES},
    "RESIZE_BILINEAR": {4: _INT16, 3: _sets("half_pixel_centers"), 2: _INT8},
    "RESIZE_NEAREST_NEIGHBOR": {4: _INT16, 3: _sets("half_pixel_centers", "align_corners"), 2: _INT8},
    "REVERSE_V2": {4: _is(_FLOAT8), 3: _INT8, 2: _is("BOOL")},
    "RNN UNIDIRECTIONAL_SEQUENCE_RNN": {3: _all(_HYBRID, _ASYMMETRIC), 2: _HYBRID},
    "SELECT": {3: lambda use: any(len(use.shape(position)) == 5 for position in range(3))},
    "SIGN": {2: _is("INT32")},
    "SLICE": {8: _FLOAT16, 7: _is("INT4"), 6: _is("UINT32"), 5: _rank_above(4), 4: _INT16, 3: _is("STRING"), 2: _INT8},
    "SOFTMAX": {4: _FLOAT16, 3: _INT16, 2: _INT8},
    "SPARSE_TO_DENSE": {3: _is("INT8 UINT8", 2), 2: _is("INT64", 2)},
    "SPLIT": {5: _is(_FLOAT8, 1), 4: _is("INT16", 1), 3: _is("INT32", 1), 2: _is("INT8", 1)},
    "SPLIT_V": {3: _is(_FLOAT8), 2: _INT8},
    "SQUEEZE": {2: _is("STRING")},
    "STRIDED_SLICE": {
        8: _sets("offset"),
        7: _is("UINT32"),
        6: _sets("ellipsis_mask", "new_axis_mask"),
        5: _is("STRING"),
        4: _rank_above(4),
        3: _is("BOOL"),
        2: _INT8,
    },
    "SUB": {5: _ANY_SCALE_INT16, 4: _is("INT64"), 3: _broadcasts_5d, 2: _INT8},
    "SVDF": {3: _INT8, 4: _all(_HYBRID, _ASYMMETRIC), 2: _HYBRID},
    "TILE": {3: _INT8, 2: _is("STRING")},
    "TOPK_V2": {3: lambda use: "INT16" in map(use.type, (0, 1, _RESULT)), 2: _INT8},
    "TRANSPOSE": {
        9: _FLOAT16,
        8: lambda use: len(use.shape(0)) > 6 or use.type(0) == "BFLOAT16",
        7: _is("INT4"),
        6: _rank_above(5),
        5: _INT16,
        4: _rank_above(4),
        3: _is("BOOL"),
        2: _INT8,
    },
    "TRANSPOSE_CONV": {
        5: _all(_is("INT16", 2), _STATED_SUMS),
        4: _sets("fused_activation_function"),
        3: lambda use: use.tensor(3) is not None,
        2: _is("INT8", 1),
    },
    "UNPACK": {6: _is(_FLOAT8), 5: _is("FLOAT16 BFLOAT16"), 4: _INT16, 3: _is("BOOL"), 2: _BYTES},
    "WHERE": {2: lambda use: use.type(0) != "BOOL"},
}
_RULES_BY_CODE = {code: rules for codes, rules in _RULES.items() for code in codes.split()}


def needed_version(code: str, use: OperatorUse) -> int:
    return next((version for version, test in _RULES_BY_CODE.get(code, {}).items() if test(use)), 1)
