import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tosa_ext.kernels import ArrayType
from tosa_ext.kernels.resize import picking

sides = st.integers(1, 5)


@given(st.tuples(sides, sides, sides, sides), sides, st.integers(1, 8), st.sampled_from("bhfd"), st.data())
def test_picking_copies_the_bits_in_any_layout(shape, down, across, code, data):
    bits = np.random.default_rng(0).bytes(np.prod(shape) * np.dtype(code).itemsize)
    order = data.draw(st.sampled_from([(0, 1, 2, 3), (0, 3, 1, 2), (3, 2, 1, 0)]))
    image = np.frombuffer(bits, code).reshape([shape[axis] for axis in order]).transpose(np.argsort(order))
    rows, columns = np.arange(shape[1]).repeat(down), np.arange(shape[2]).repeat(across)
    if data.draw(st.booleans()):
        columns = columns[::-1][1:]
    picked, expected = picking(ArrayType.of(image), rows, columns)(image), image[:, rows][:, :, columns]
    assert (picked.shape, picked.dtype, picked.tobytes()) == (expected.shape, expected.dtype, expected.tobytes())
