import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import tosa_ext
from tests.tosa_programs import type_of

SHAPES = [(2, 3, 4), (4, 3, 2), (2, 2, 6), (6, 4), (24,)]


@given(data=st.data(), length=st.integers(1, 6))
def test_chains_of_reshapes_and_transposes_keep_their_result_and_never_repeat_an_op(data, length):
    x = y = np.arange(math.prod(SHAPES[0]), dtype=np.int32).reshape(SHAPES[0])
    lines = []
    for step in range(length):
        before = type_of(y)
        if data.draw(st.booleans()):
            perms = data.draw(st.permutations(range(y.ndim)))
            y = y.transpose(perms)
            call = f"tosa.transpose %{step} perms({list(perms)}) : ({before})"
        else:
            y = y.reshape(data.draw(st.sampled_from(SHAPES)))
            sizes, shape = f"dense<{[-1, *y.shape[1:]]}> : tensor<{y.ndim}xindex>", f"!tosa.shape<{y.ndim}>"
            lines.append(f"%s{step} = tosa.const_shape values({sizes}) : () -> {shape}")
            call = f"tosa.reshape %{step}, %s{step} : ({before}, {shape})"
        lines.append(f"%{step + 1} = {call} -> {type_of(y)}")
    body = "\n".join(lines)
    text = f"func.func @main(%0: {type_of(x)}) -> {type_of(y)} {{\n{body}\nreturn %{length} : {type_of(y)} }}"
    module = tosa_ext.transform(tosa_ext.parse(text), "canonicalize,tosa-validate")

    np.testing.assert_array_equal(tosa_ext.run(module, x)[0], y, strict=True)
    left = [op for op in module.walk() if op.name in ("tosa.reshape", "tosa.transpose")]
    assert not any(type(op.input1.owner) is type(op) for op in left)
    assert all(op.location.line.data > 1 for op in left)
