"""Models of the ops that few networks have: scatters, searches, normalizations, volumes and detection."""

from dataclasses import replace

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import Builder, flexbuffers

from tests.one_ops.draw import family
from tests.oracles.litert import OneOp, Tensor, constant

_I32, _F32 = Tensor(np.int32(0)), Tensor(np.float32(0))


def _indices(draw, low, high, shape, dtype=np.int32):
    """A constant or an input."""
    return Tensor(np.asarray(draw.rng.integers(low, high, shape), dtype), constant=draw.flag())


def _with_ties(draw, shape):
    x = draw.tensor(shape)
    return x.holding(draw.rng.choice(draw.values([draw.choice(3, 100)]), shape))


@family("space_to_batch_nd batch_to_space_nd", "f32 i32 i64 qi8 qu8 qi16")
def blocks(draw):
    sides = np.array(draw.shape(1, 2, 3))
    margins, counts = draw.rng.integers(0, 3, (len(sides), 2)), draw.rng.integers(5, 7, len(sides))
    batch, space = draw.integer(1, 2), counts * sides - margins.sum(1)
    shape = [batch, *space] if draw.op == "space_to_batch_nd" else [batch * sides.prod(), *counts]
    x = draw.tensor([*shape, draw.integer(1, 3)])
    return draw.model([x, constant(sides), constant(margins)], x)


@family("dilate", "f32 qu8")
def dilate(draw):
    x = draw.tensor(draw.shape(longest=4))
    value = replace(draw.like(x, ()), constant=True)
    return draw.model([x, constant(draw.rng.integers(1, 4, x.array.ndim)), value], x)


@family("scatter_nd", "f32 i32 i64 i1 qi8 qu8")
def scatter_nd(draw):
    shape, outer = draw.shape(1, 3, 4), draw.choice([draw.integer(1, 6)], [2, 3], [5, 8])
    depth = draw.integer(1, len(shape))
    updates = draw.tensor([*outer, *shape[depth:]])
    return draw.model([_indices(draw, 0, shape[:depth], [*outer, depth]), updates, constant(shape)], updates)


@family("sparse_to_dense", "f32 i32 qu8")
def sparse_to_dense(draw):
    shape, count = draw.shape(1, 3, 4), draw.integer(1, 5)
    layout = [count, len(shape)] if len(shape) > 1 else draw.choice([count], [count, 1], [])
    indices = _indices(draw, 0, shape if layout else shape[0], layout, draw.choice(np.int32, np.int64))
    values = draw.tensor(draw.choice(layout[:1], []))
    operands = [indices, constant(shape), values, draw.like(values, ())]
    return draw.model(operands, values, "SparseToDense", validateIndices=draw.flag())


@family("one_hot", "f32 i32 i1 qi8 qu8")
def one_hot(draw):
    shape, depth, on = draw.shape(0, 3, 3), draw.integer(1, 4), draw.tensor()
    indices = _indices(draw, -1, depth + 1, shape, draw.choice(np.int32, np.int64))
    operands = [indices, constant(depth), on, draw.like(on, ())]
    return draw.model(operands, on, "OneHot", axis=draw.integer(-1, len(shape)))


@family("matrix_diag matrix_set_diag", "f32 i32 qu8")
def diagonal(draw):
    x = draw.tensor(draw.shape(2, 4, 4))
    *batch, rows, columns = x.array.shape
    values = draw.like(x, [*batch, min(rows, columns)])
    return draw.model([values] if draw.op == "matrix_diag" else [x, values], x)


@family("segment_sum", "f32 i32")
def segment_sum(draw):
    x = draw.tensor([draw.choice(1, 6, 70), *draw.shape(0, 2, 3)])
    rises = draw.rng.random(len(x.array) - 1) < draw.choice(0.02, 0.5)
    return draw.model([x, constant([0, *rises.cumsum()])], x)


@family("unsorted_segment_sum unsorted_segment_prod unsorted_segment_max unsorted_segment_min", "f32 i32")
def unsorted_segments(draw):
    x, count = draw.tensor(draw.shape(1, 3, 3)), draw.integer(1, 4)
    ids = _indices(draw, -1, count, x.array.shape[: draw.integer(1, x.array.ndim)])
    return draw.model([x, ids, constant(count)], x)


@family("cumsum", "f32 i32 i64")
def cumsum(draw):
    x = draw.tensor(draw.shape())
    axis = constant(draw.integer(-x.array.ndim, x.array.ndim - 1))
    return draw.model([x, axis], x, "Cumsum", exclusive=draw.flag(), reverse=draw.flag())


@family("reverse_sequence", "f32 i32 qu8")
def reverse_sequence(draw):
    x = draw.tensor(draw.shape(2))
    batch, time = draw.rng.permutation(x.array.ndim)[:2].tolist()
    lengths = _indices(draw, 0, x.array.shape[time] + 1, x.array.shape[batch], draw.choice(np.int32, np.int64))
    return draw.model([x, lengths], x, "ReverseSequence", seqDim=time, batchDim=batch)


@family("topk_v2", "f32 i32 i64 qi8 qu8 qi16")
def top_k(draw):
    x = _with_ties(draw, draw.shape(1, 3, 7))
    k = constant(draw.integer(1, x.array.shape[-1]), draw.choice(np.int32, np.int16))
    return draw.model([x, k], [x, Tensor(draw.choice(np.int32, np.int16)(0))])


@family("unique", "f32 i64 qi8")
def unique(draw):
    x, dtype = _with_ties(draw, draw.shape(1, 1, 12)), draw.choice(np.int32, np.int64)
    stated = getattr(schema.TensorType, dtype.__name__.upper())
    return draw.model([x], [x, Tensor(dtype(0))], "Unique", idxOutType=stated)


@family("where", "i1 f32 qu8")
def where(draw):
    x = draw.tensor(draw.shape())
    return draw.model([x.holding(x.array * draw.values(x.array.shape, bool))], Tensor(np.int64(0)))


@family("bucketize", "f32 f64 i32 i64")
def bucketize(draw):
    x = _with_ties(draw, draw.shape())
    boundaries = np.sort(draw.rng.choice(x.array.ravel(), draw.integer(1, 4))).astype(np.float32)
    return draw.model([x], _I32, "Bucketize", boundaries=boundaries.tolist())


@family("add_n", "f32 i32")
@family("atan2", "f32 f64")
def of_one_shape(draw):
    shape = draw.shape(0)
    return draw.model([draw.tensor(shape) for _ in range(draw.integer(2, 2 + 3 * (draw.op == "add_n")))], draw.tensor())


@family("fake_quant", "f32")
def fake_quant(draw):
    options = {"min": -draw.scale(2) * draw.flag(), "max": draw.scale(2), "numBits": draw.choice(2, 8, 16)}
    return draw.model([draw.tensor(draw.shape())], _F32, "FakeQuant", **options)


@family("l2_pool_2d", "f32")
def l2_pool(draw):
    sizes = {key: draw.integer(1, 3) for key in ("strideH", "strideW", "filterHeight", "filterWidth")}
    x = draw.tensor([draw.integer(1, 2), draw.integer(3, 7), draw.integer(3, 7), draw.integer(1, 3)])
    return draw.model([x], x, "Pool2D", padding=draw.integer(0, 1), **sizes, **draw.activation())


@family("bitwise_xor right_shift", "i8 ui8 i16 ui16 i32 ui32")
def bitwise(draw):
    x = draw.tensor(draw.shape())
    y = draw.tensor(draw.broadcasting_to(x.array.shape))
    return draw.model([x, y.holding(y.array % 40 - (2 if y.array.dtype.kind == "i" else 0))], x)


@family("bitcast", "i8 ui8 i16 i32 f32")
def bitcast(draw):
    target = np.dtype(draw.choice(np.int8, np.uint8, np.int16, np.int32))
    parts = [target.itemsize // draw.dtype.itemsize] if target.itemsize > draw.dtype.itemsize else []
    return draw.model([draw.tensor(draw.shape(0, 2) + parts)], Tensor(target.type(0)))


@family("rank", "f32")
def rank(draw):
    return draw.model([draw.tensor(draw.shape(0))], _I32)


@family("broadcast_args", "i32 i64")
def broadcast_args(draw):
    shape = draw.shape()
    sizes = [draw.broadcasting_to(shape) or [1] for _ in range(2)]
    return draw.model([Tensor(np.array(each, draw.dtype), constant=draw.flag()) for each in sizes], draw.tensor())


@family("conv_3d conv_3d_transpose", "f32")
def volume_convolution(draw):
    kernel, strides, dilations = (np.array(draw.shape(3, 3, longest)) for longest in (3, 3, 2))
    (batch, inputs, outputs), is_valid = draw.shape(3, 3, 2), draw.flag()
    extents = (kernel - 1) * dilations + 1
    space = extents * is_valid + draw.shape(3, 3, 4)
    options = {f"stride{axis}": int(each) for axis, each in zip("DHW", strides, strict=True)}
    options |= {f"dilation{axis}Factor": int(each) for axis, each in zip("DHW", dilations, strict=True)}
    weights = replace(draw.tensor([*kernel, inputs, outputs]), constant=draw.flag())
    if draw.op == "conv_3d":
        operands = [draw.tensor([batch, *space, inputs]), weights, draw.tensor([outputs])][: draw.integer(2, 3)]
    else:
        x = draw.tensor([batch, *-((is_valid * (extents - 1) - space) // strides), outputs])
        operands = [constant([batch, *space, inputs]), weights, x, draw.tensor([inputs])][: draw.integer(3, 4)]
    return draw.model(operands, _F32, "Conv3D", padding=int(is_valid), **options, **draw.activation())


@family("non_max_suppression_v4 non_max_suppression_v5", "f32")
def non_max_suppression(draw):
    """Some boxes are upside down, some have no area, and some scores are equal."""
    count = draw.choice(1, 9, 50)
    boxes, scores = draw.rng.random((count, 4)), draw.rng.random(count)
    boxes, scores = draw.choice(boxes, boxes, boxes.round(1)), draw.choice(scores, scores, scores.round(1))
    numbers = [constant(draw.rng.uniform(0, high), np.float32) for high in (0.6, 0.4)]
    operands = [_F32.holding(boxes), _F32.holding(scores), constant(draw.choice(1, 5, 40)), *numbers]
    if draw.op.endswith("v4"):
        return draw.model(operands, [_I32, _I32])
    return draw.model([*operands, constant(draw.choice(0, 0.5), np.float32)], [_I32, _F32, _I32])


class DetectionPostProcess(OneOp):
    def content(self):
        model, builder = schema.ModelT.InitFromPackedBuf(super().content(), 0), Builder(1024)
        model.operatorCodes[0].customCode = "TFLite_Detection_PostProcess"
        model.subgraphs[0].operators[0].customOptions = list(flexbuffers.Dumps(self.options))
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def expected(self):
        """LiteRT may leave the places after the last detection unwritten."""
        *lists, count = super().expected()
        is_regular, width = self.options["use_regular_nms"], self.options["max_classes_per_detection"]
        for each in lists:
            each[0, int(count[0]) * (1 if is_regular else width) :] = 0
        return (*lists, count)


@family("detection_postprocess", "f32 qu8")
def detection_postprocess(draw):
    count, classes = draw.choice(2, 40), draw.integer(1, 4)

    def tensor(shape, low, high):
        values = draw.rng.uniform(low, high, shape)
        scale, zero = (high - min(low, 0)) / 255, 128 * (low < 0)
        stored = Tensor((values / scale + zero).astype(np.uint8), scale, zero)
        return stored if draw.quantized else _F32.holding(values)

    operands = [
        tensor([1, count, draw.choice(4, 6)], -3, 3),
        tensor([1, count, classes + draw.flag()], 0, 1),
        replace(tensor([count, 4], 0.2, 0.8), constant=True),
    ]
    options = {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0, "num_classes": classes}
    options |= {"max_detections": draw.choice(1, 6, 35), "detections_per_class": draw.choice(2, 100)}
    # LiteRT's order of a box's equally good classes, after the first, is that of its C++ library.
    options["max_classes_per_detection"] = 1 if draw.quantized else draw.choice(1, 1, classes)
    options |= {"nms_score_threshold": draw.rng.uniform(0, 0.6), "nms_iou_threshold": draw.rng.uniform(0.1, 0.7)}
    return DetectionPostProcess("CUSTOM", operands, [_F32] * 4, options=options | {"use_regular_nms": draw.flag()})
