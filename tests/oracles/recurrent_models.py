"""Random models of one recurrent op, and several calls of them on LiteRT."""

from dataclasses import dataclass, field, replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.oracles import litert
from tests.oracles.litert import Tensor

NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)
CALLS = 3


@dataclass
class StatefulOp:
    """`states` are the positions of the operands that are variable tensors."""

    op: litert.OneOp
    states: list
    intermediates: list = field(default_factory=list)

    def content(self):
        model = schema.ModelT.InitFromPackedBuf(self.op.content(), 0)
        graph = model.subgraphs[0]
        variables = [graph.operators[0].inputs[position] for position in self.states]
        for index in variables:
            graph.tensors[index].isVariable = True
        graph.inputs = [index for index in graph.inputs if index not in variables]
        graph.operators[0].intermediates = list(range(len(graph.tensors), len(graph.tensors) + len(self.intermediates)))
        graph.tensors += [tensor.to_schema(f"between{at}", 0) for at, tensor in enumerate(self.intermediates)]
        return litert._packed(model)

    def calls(self, rng):
        """Inputs for each of several calls."""
        given = [x for at, x in enumerate(self.op.operands) if x and not x.constant and at not in self.states]
        return [[drawn(rng, x.array.shape, x.array.dtype) for x in given] for _ in range(CALLS)]


def expected_calls(content, calls):
    runtime = litert.interpreter(content)
    return [litert.invoke(runtime, *inputs) for inputs in calls]


def drawn(rng, shape, dtype):
    if np.dtype(dtype).kind == "f":
        return rng.standard_normal(shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


class Maker:
    """`kind` is float, hybrid, int8 or int16. Options that are not given are drawn."""

    def __init__(self, rng, kind, **fixed):
        self.rng, self.kind, self.fixed = rng, kind, fixed
        self.is_integer = kind.startswith("int")
        self.batch, self.steps, self.depth = self.size("batch", 3), self.size("steps", 3), self.size("depth", 19)
        self.time_major = self.flag("time_major")
        self.options = {"fusedActivationFunction": TANH if self.is_integer else self.pick([TANH, TANH, *range(4)])}
        self.options["asymmetricQuantizeInputs"] = self.flag("asymmetric")

    def flag(self, name):
        return self.fixed.get(name, bool(self.rng.integers(2)))

    def size(self, name, most):
        return self.fixed.get(name, int(self.rng.integers(1, most + 1)))

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def scale(self, about):
        return about * self.rng.uniform(0.5, 2)

    def activations(self, *shape, about=2.0):
        if self.kind == "int8":
            return Tensor(np.zeros(shape, np.int8), self.scale(about / 128), int(self.rng.integers(-40, 40)))
        if self.kind == "int16":
            return Tensor(np.zeros(shape, np.int16), self.scale(about / 32768))
        return Tensor(np.zeros(shape, np.float32))

    def sequence(self, depth, rank=3):
        leading = (self.steps, self.batch) if self.time_major else (self.batch, self.steps)
        return self.activations(*(leading if rank == 3 else (self.batch,)), depth)

    def floats(self, *shape):
        return Tensor(drawn(self.rng, shape, np.float32) * np.float32(0.4), constant=True)

    def weights(self, *shape, dtype=np.int8):
        if self.kind == "float":
            return self.floats(*shape)
        largest = np.iinfo(dtype).max
        return Tensor(np.maximum(drawn(self.rng, shape, dtype), -largest), self.scale(0.5 / largest), constant=True)

    def bias(self, size):
        if not self.is_integer:
            return self.floats(size)
        dtype, most = (np.int32, 10**4) if self.kind == "int8" else (np.int64, 10**6)
        return Tensor(self.rng.integers(-most, most, size, dtype), 1e-5, constant=True)

    def lstm_direction(self, cells, is_plain=False, may_be_diagonal=False):
        """The 17 weights and biases, and the two states."""
        coupled, peephole, projects = (not is_plain and self.flag(name) for name in ("cifg", "peephole", "projection"))
        outputs = self.size("outputs", cells) if projects else cells
        wide = np.int16 if self.is_integer else np.int8
        is_diagonal = may_be_diagonal and not projects and self.flag("diagonal")
        parameters = [
            *(self.weights(cells, self.depth) for _ in range(4)),
            *(self.floats(cells) if is_diagonal else self.weights(cells, outputs) for _ in range(4)),
            *(self.weights(cells, dtype=wide) if peephole else None for _ in range(3)),
            *(self.bias(cells) for _ in range(4)),
            self.weights(outputs, cells) if projects else None,
            self.bias(outputs) if projects and self.flag("projection_bias") else None,
        ]
        for position in (0, 4, 8, 11) if coupled else ():
            parameters[position] = None
        cell = self.activations(self.batch, cells)
        if self.is_integer:
            cell = Tensor(
                np.zeros((self.batch, cells), np.int16), 2.0 ** self.fixed.get("cell", self.pick(range(-15, -8)))
            )
        self.options["fusedActivationFunction"] = self.options["fusedActivationFunction"] or TANH
        self.options |= {"cellClip": self.pick([0, 0.7, 10]), "projClip": self.pick([0, 0.4])}
        return parameters, [self.activations(self.batch, outputs, about=1), cell]

    def lstm(self, rank=3):
        cells, is_plain = self.size("cells", 18), self.kind == "int16"
        parameters, states = self.lstm_direction(cells, is_plain, may_be_diagonal=rank == 3 and not self.is_integer)
        norms = [None] * 4
        if not is_plain and cells > 2 and self.flag("layer_norm"):
            norms = [self.weights(cells, dtype=np.int16) if self.is_integer else self.floats(cells) for _ in range(4)]
            norms[0] = norms[0] if parameters[0] else None
        x = self.sequence(self.depth, rank)
        output = states[0].holding(np.zeros((*x.array.shape[:-1], states[0].array.shape[1])))
        gates = [Tensor(np.zeros(0, np.int16), self.scale(2**-12)) for _ in range(4)]
        hidden = self.activations(0, about=1) if parameters[15] else states[0].holding([])
        names = ("LSTM", "LSTM") if rank == 2 else ("UNIDIRECTIONAL_SEQUENCE_LSTM", "UnidirectionalSequenceLSTM")
        op = self.one_op(*names, [x, *parameters, *states, *norms], [output], rank == 3)
        return StatefulOp(op, [18, 19], [*gates, hidden] if self.is_integer else [])

    def one_step_lstm(self):
        return self.lstm(rank=2)

    def one_op(self, name, table, operands, results, has_time=True):
        timing = {"timeMajor": self.time_major} if has_time else {}
        return litert.OneOp(name, operands, results, table, self.options | timing)

    def bidirectional_outputs(self, forward, backward, merges):
        self.options["mergeOutputs"] = merges
        return [self.sequence(size) for size in ([forward + backward] if merges else [forward, backward])]

    def bidirectional_lstm(self):
        cells = self.size("cells", 9)
        self.fixed.setdefault("outputs", self.size("outputs", cells))
        self.fixed.setdefault("projection", self.flag("projection"))
        (forward, forward_states), (backward, backward_states) = (self.lstm_direction(cells) for _ in range(2))
        aux_depth = self.size("aux_depth", 5) if (is_weighted := self.flag("aux_weights")) else self.depth
        aux = self.sequence(aux_depth) if is_weighted or self.flag("aux") else None
        weights = [self.weights(cells, aux_depth) if is_weighted and x else None for x in forward[:4] + backward[:4]]
        # LiteRT writes past the end of the state when it merges the outputs of a batch that is not time-major.
        merges = self.flag("merge") and (self.time_major or self.batch == 1)
        results = self.bidirectional_outputs(*[forward_states[0].array.shape[1]] * 2, merges)
        operands = [self.sequence(self.depth), *forward, *backward, *forward_states, *backward_states, aux, *weights]
        op = self.one_op("BIDIRECTIONAL_SEQUENCE_LSTM", "BidirectionalSequenceLSTM", operands, results)
        return StatefulOp(op, [35, 36, 37, 38])

    def basic_lstm(self):
        size = self.size("cells", 9)
        widths = size, size, self.depth + size, 4 * size
        x, *results = (Tensor(np.zeros((self.batch, width), np.float32)) for width in (self.depth, *widths))
        weights, bias = self.floats(4 * size, self.depth + size), self.floats(4 * size)
        if self.is_integer:
            narrow, types = (np.uint8, 1 / 128, 128), [(np.int16, 2**-11), (np.int16, 2**-12)]
            kinds = narrow, narrow, types[0], narrow, types[1]
            x, *results = (Tensor(t.array.astype(k[0]), *k[1:]) for t, k in zip((x, *results), kinds, strict=True))
            weights = Tensor(drawn(self.rng, weights.array.shape, np.uint8), self.scale(0.005), 120, constant=True)
            bias = replace(self.bias(4 * size), scale=weights.scale / 128)
        operands = [x, results[0], weights, bias, results[1]]
        options = {"fusedActivationFunction": TANH, "kernelType": 1}
        return StatefulOp(litert.OneOp("LSTM", operands, results, "LSTM", options), [1, 4])

    def rnn_direction(self, size):
        return [
            self.weights(size, self.depth),
            self.weights(size, size),
            self.bias(size),
            self.activations(self.batch, size),
        ]

    def rnn(self, rank=3):
        size = self.size("cells", 12)
        names = ("RNN", "RNN") if rank == 2 else ("UNIDIRECTIONAL_SEQUENCE_RNN", "SequenceRNN")
        operands = [self.sequence(self.depth, rank), *self.rnn_direction(size)]
        return StatefulOp(self.one_op(*names, operands, [self.sequence(size, rank)], rank == 3), [4])

    def one_step_rnn(self):
        return self.rnn(rank=2)

    def bidirectional_rnn(self):
        sizes = self.size("cells", 9), self.size("cells", 9)
        weights = [self.weights(size, self.depth) for size in sizes] if self.flag("aux_weights") else [None, None]
        # LiteRT crashes on auxiliary weights if it quantizes symmetrically.
        self.options["asymmetricQuantizeInputs"] |= bool(weights[0])
        aux = self.sequence(self.depth) if weights[0] or self.flag("aux") else None
        operands = [
            self.sequence(self.depth),
            *self.rnn_direction(sizes[0]),
            *self.rnn_direction(sizes[1]),
            aux,
            *weights,
        ]
        results = self.bidirectional_outputs(*sizes, self.flag("merge"))
        return StatefulOp(
            self.one_op("BIDIRECTIONAL_SEQUENCE_RNN", "BidirectionalSequenceRNN", operands, results), [4, 8]
        )

    def svdf(self):
        rank, units, memory = self.size("rank", 3), self.size("units", 8), self.size("memory", 5)
        state, output = (
            self.activations(self.batch, rank * units * memory),
            self.activations(self.batch, units, about=9),
        )
        time = self.weights(rank * units, memory, dtype=np.int16 if self.is_integer else np.int8)
        if self.is_integer:
            state = Tensor(state.array.astype(np.int16), self.scale(self.pick([2e-3, 1e-4])))
            self.options["fusedActivationFunction"] = RELU
        self.options["rank"] = rank
        bias = self.bias(units) if self.flag("bias") else None
        operands = [self.sequence(self.depth, 2), self.weights(rank * units, self.depth), time, bias, state]
        return StatefulOp(self.one_op("SVDF", "SVDF", operands, [output], has_time=False), [4])


VARIANTS = [
    *((op, kind) for op in ("lstm", "one_step_lstm", "svdf") for kind in ("float", "hybrid", "int8")),
    *(
        (op, kind)
        for op in ("bidirectional_lstm", "rnn", "one_step_rnn", "bidirectional_rnn")
        for kind in ("float", "hybrid")
    ),
    ("basic_lstm", "float"),
    ("basic_lstm", "int8"),
]


def random_model(op, kind, seed, **fixed):
    """The bytes of a model, and inputs for several calls."""
    rng = np.random.default_rng(seed)
    model = getattr(Maker(rng, kind, **fixed), op)()
    return model.content(), model.calls(rng)
