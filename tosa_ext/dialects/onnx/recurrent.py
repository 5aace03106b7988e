"""What the attributes of RNN, GRU and LSTM mean."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tosa_ext.dialects.onnx.op import OnnxOp
from tosa_ext.errors import quoted, require

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
_DEFAULT_ACTIVATIONS = {"RNN": ("Tanh",), "GRU": ("Sigmoid", "Tanh"), "LSTM": ("Sigmoid", "Tanh", "Tanh")}
_BACKWARD = {"forward": (False,), "reverse": (True,), "bidirectional": (False, True)}
_PARAMETERS: Mapping[str, tuple[float | None, ...]] = {
    **dict.fromkeys(("relu", "tanh", "sigmoid", "softsign", "softplus"), ()),
    "affine": (1.0, 0.0),
    "leakyrelu": (0.01,),
    "thresholdedrelu": (1.0,),
    "scaledtanh": (None, None),
    "hardsigmoid": (0.2, 0.5),
    "elu": (1.0,),
}
"""The default of alpha, and of beta, for each activation that takes them."""


class GateActivation(NamedTuple):
    name: str
    """In lower case."""
    parameters: Sequence[float]


class Direction(NamedTuple):
    is_backward: bool
    activations: Sequence[GateActivation]


def directions_of(op: OnnxOp) -> list[Direction]:
    require(
        op.direction in _BACKWARD, f"direction must be one of {', '.join(_BACKWARD)}, got {quoted(op.direction[:100])}"
    )
    backward, defaults = _BACKWARD[op.direction], _DEFAULT_ACTIVATIONS[op.OP_TYPE]
    count = len(defaults)
    names = op.activations or defaults * len(backward)
    # RNN's default has one for each of two directions.
    fits = len(names) == count * len(backward) or (op.OP_TYPE, len(names)) == ("RNN", 2)
    require(fits, f"must have {count * len(backward)} activations, got {len(names)}")
    given, activations = [iter(op.activation_alpha or ()), iter(op.activation_beta or ())], []
    for name in names:
        require(name.lower() in _PARAMETERS, f"has the unknown activation {quoted(name[:100])}")
        values = [next(own, default) for own, default in zip(given, _PARAMETERS[name.lower()], strict=False)]
        require(None not in values, f"the activation {name} needs an alpha and a beta")
        activations.append(GateActivation(name.lower(), [value for value in values if value is not None]))
    return [
        Direction(is_backward, activations[at * count : (at + 1) * count]) for at, is_backward in enumerate(backward)
    ]
