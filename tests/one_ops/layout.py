"""Models of ops that make or move data."""

import math
from dataclasses import replace

import numpy as np

from tests.one_ops.draw import family
from tests.oracles.litert import Tensor, constant


def _with_axis(draw, spare=0):
    x = draw.tensor(draw.shape())
    return x, draw.integer(-x.array.ndim - spare, x.array.ndim - 1 + spare)


def _resized(draw, x, axis, size):
    shape = list(x.array.shape)
    shape[axis] = size
    return draw.like(x, shape)


def _indices(draw, size, shape):
    return Tensor(draw.rng.integers(0, size, shape).astype(draw.choice(np.int32, np.int64)))


@family("reshape")
def reshape(draw):
    x = draw.tensor(draw.shape())
    shape = draw.rng.permutation([*x.array.shape, 1])
    shape[0] = draw.choice(shape[0], -1)
    return draw.model([x, constant(shape)], x)


@family("squeeze")
def squeeze(draw):
    x, axis = _with_axis(draw)
    return draw.model([_resized(draw, x, axis, 1)], x, "Squeeze", squeezeDims=draw.choice([], [axis]))


@family("expand_dims")
def expand_dims(draw):
    x, axis = _with_axis(draw, 1)
    return draw.model([x, constant(axis)], x)


@family("transpose")
def transpose(draw):
    x = draw.tensor(draw.shape())
    return draw.model([x, constant(draw.rng.permutation(x.array.ndim))], x)


@family("reverse_v2")
def reverse_v2(draw):
    x, axis = _with_axis(draw)
    return draw.model([x, constant([axis])], x)


@family("tile")
def tile(draw):
    x = draw.tensor(draw.shape())
    return draw.model([x, constant([draw.integer(1, 3) for _ in x.array.shape])], x)


@family("broadcast_to fill")
def broadcast(draw):
    shape = draw.shape()
    x = draw.tensor(() if draw.op == "fill" else draw.broadcasting_to(shape))
    return draw.model([constant(shape), x] if draw.op == "fill" else [x, constant(shape)], x)


@family("shape")
def shape_of(draw):
    return draw.model([draw.tensor(draw.shape())], constant(0), "Shape", outType=2)


@family("range")
def range_(draw):
    start, count = draw.values(()), draw.rng.uniform(0, 20)
    delta = draw.choice(-1, 1) * (draw.choice(0.1, 0.25, 1.3) if draw.kind == "f32" else draw.integer(1, 5))
    return draw.model([constant(value, draw.dtype) for value in (start, start + count * delta, delta)], draw.tensor())


@family("concatenation")
def concatenation(draw):
    x, axis = _with_axis(draw)
    parts = [_resized(draw, x, axis, draw.integer(1, 4)) for _ in range(draw.integer(1, 3))]
    if draw.kind == "qu8":
        parts = [draw.choice(part, draw.tensor(part.array.shape)) for part in parts]
    return draw.model(parts, x, "Concatenation", axis=axis)


@family("pack")
def pack(draw):
    (x, axis), count = _with_axis(draw, 1), draw.integer(1, 3)
    return draw.model([draw.like(x, x.array.shape) for _ in range(count)], x, "Pack", axis=axis, valuesCount=count)


@family("unpack")
def unpack(draw):
    x, axis = _with_axis(draw)
    return draw.model([x], [x] * x.array.shape[axis], "Unpack", axis=axis, num=x.array.shape[axis])


@family("split")
def split(draw):
    (x, axis), count = _with_axis(draw), draw.integer(1, 3)
    return draw.model([constant(axis), _resized(draw, x, axis, 2 * count)], [x] * count, "Split", numSplits=count)


@family("split_v")
def split_v(draw):
    (x, axis), sizes = _with_axis(draw), draw.shape(1, 3, 3)
    operands = [_resized(draw, x, axis, sum(sizes)), constant([draw.choice(-1, sizes[0]), *sizes[1:]]), constant(axis)]
    return draw.model(operands, [x] * len(sizes), "SplitV", numSplits=len(sizes))


@family("slice")
def slice_(draw):
    x = draw.tensor(draw.shape())
    begin = [draw.integer(0, dim - 1) for dim in x.array.shape]
    size = [draw.choice(-1, draw.integer(1, dim - first)) for dim, first in zip(x.array.shape, begin, strict=True)]
    return draw.model([x, constant(begin), constant(size)], x)


@family("strided_slice")
def strided_slice(draw):
    x = draw.tensor(draw.shape())
    shape, full = x.array.shape, 2**x.array.ndim - 1
    begin, end = ([draw.integer(-dim, dim - 1) for dim in shape] for _ in range(2))
    masks = {"beginMask": draw.integer(0, full), "endMask": draw.choice(full, draw.integer(0, full))}
    shrink = draw.integer(0, full) & ~masks["beginMask"]
    strides = [1 if shrink >> axis & 1 else draw.choice(1, 2, -1, -3) for axis in range(len(shape))]
    return draw.model([x, *map(constant, (begin, end, strides))], x, "StridedSlice", shrinkAxisMask=shrink, **masks)


@family("dynamic_update_slice")
def dynamic_update_slice(draw):
    x = draw.tensor(draw.shape())
    update = draw.like(x, [draw.integer(1, dim) for dim in x.array.shape])
    return draw.model([x, update, Tensor(np.int32([draw.integer(-1, dim) for dim in x.array.shape]))], x)


@family("pad padv2 mirror_pad")
def pad(draw):
    x = draw.tensor(draw.shape())
    operands = [x, constant([[draw.integer(0, dim - 1) for _ in range(2)] for dim in x.array.shape])]
    if draw.op == "mirror_pad":
        return draw.model(operands, x, "MirrorPad", mode=draw.integer(0, 1))
    return draw.model(operands + [replace(draw.like(x, [1]), constant=True)] * (draw.op == "padv2"), x)


@family("gather")
def gather(draw):
    x, axis = _with_axis(draw)
    batch = draw.integer(0, axis % x.array.ndim)
    indices = _indices(draw, x.array.shape[axis], [*x.array.shape[:batch], *draw.shape(0, 2, 3)])
    return draw.model([x, indices], x, "Gather", axis=axis, batchDims=batch)


@family("gather_nd")
def gather_nd(draw):
    x = draw.tensor(draw.shape())
    sizes = x.array.shape[: draw.integer(1, x.array.ndim)]
    return draw.model([x, _indices(draw, sizes, [*draw.shape(0, 2, 3), len(sizes)])], x)


@family("embedding_lookup")
def embedding_lookup(draw):
    x = draw.tensor(draw.shape(2, 3))
    return draw.model([Tensor(_indices(draw, len(x.array), [4]).array.astype(np.int32)), x], x)


@family("select select_v2")
def select(draw):
    x = draw.tensor(shape := draw.shape())
    if draw.op == "select":
        return draw.model([draw.tensor(draw.choice(shape, shape[:1], []), kind="i1"), x, draw.like(x, shape)], x)
    condition = draw.tensor(draw.broadcasting_to(shape), kind="i1")
    return draw.model([condition, x, draw.like(x, draw.broadcasting_to(shape))], x)


@family("depth_to_space space_to_depth")
def blocks(draw):
    side = draw.integer(1, 3)
    factors = (1, 1, 1, side * side) if draw.op == "depth_to_space" else (1, side, side, 1)
    x = draw.tensor(list(map(math.prod, zip(draw.shape(4, 4, 3), factors, strict=True))))
    return draw.model([x], x, draw.op.title().replace("_", ""), blockSize=side)
