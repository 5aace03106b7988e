"""numpy index expressions, and the strided slices that TensorFlow writes for them."""

import math
from collections import defaultdict

import numpy as np
from hypothesis import strategies as st


def _item(dim):
    bound = st.none() | st.integers(-dim - 2, dim + 2)
    return st.integers(-dim, dim - 1) | st.builds(slice, bound, bound, st.sampled_from([1, 1, 2, 3, 9, -1, -2, -9]))


@st.composite
def slicings(draw):
    """An array, an index, the op's begin, end and strides, and its masks."""
    shape = draw(st.lists(st.integers(1, 7), min_size=1, max_size=4))
    index = [draw(_item(dim)) for dim in shape]
    first = draw(st.integers(0, len(shape)))
    last = draw(st.integers(first, len(shape)))
    index[first:last] = [...] if last < len(shape) or first == 0 or draw(st.booleans()) else []
    for _ in range(draw(st.integers(0, 2))):
        index.insert(draw(st.integers(0, len(index))), None)
    masks, rows = defaultdict(int), []
    for bit, item in enumerate(index):
        if isinstance(item, slice):
            masks["begin_mask"] |= (item.start is None) << bit
            masks["end_mask"] |= (item.stop is None) << bit
            rows.append([item.start or 0, item.stop or 0, item.step])
        else:
            masks[{None: "new_axis_mask", ...: "ellipsis_mask"}.get(item, "shrink_axis_mask")] |= 1 << bit
            rows.append([item, item + 1, 1] if isinstance(item, int) else [0, 0, 1])
    x = np.arange(math.prod(shape), dtype=np.float32).reshape(shape)
    return x, tuple(index), list(np.array(rows, np.int32).T), dict(masks)
