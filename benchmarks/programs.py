"""MLIR text of any size."""

from collections.abc import Callable, Sequence

import numpy as np

_STATIC, _DYNAMIC = "tensor<1x8xf32>", "tensor<?x8xf32>"


def _tensor(shape: Sequence[int], element: str) -> str:
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


def _function(step: Callable[[str], str], count: int, type: str, before: str = "", name: str = "@main") -> str:
    """A function of `count` steps. Each takes the name of the last one's result."""
    steps = "".join(f"  %v{index + 1} = {step(f'%v{index}')}\n" for index in range(count))
    return f"func.func {name}(%v0: {type}) -> {type} {{\n{before}{steps}  func.return %v{count} : {type}\n}}\n"


def _binary(op: str, x: str, y: str, type: str = _STATIC) -> str:
    return f'"{op}"({x}, {y}) : ({type}, {type}) -> {type}'


def _constant(values: str, type: str, op: str = "tosa.const", key: str = "values") -> str:
    return f'"{op}"() <{{{key} = dense<{values}> : {type}}}> : () -> {type}'


def chain(count: int, op: str = "tosa.add") -> str:
    """Additions, which stock xDSL reads too. Each also uses the argument."""
    return _function(lambda x: _binary(op, x, "%v0"), count, _STATIC)


def redundant(count: int) -> str:
    """Work for each general pass: open shapes, identities, and repeated and dead ops."""
    lines = [f"func.func @main(%x: {_STATIC}) -> {_DYNAMIC} {{", f"%v0 = tosa.abs %x : ({_STATIC}) -> {_DYNAMIC}"]
    for index in range(steps := count // 5):
        total = f"tosa.add %v{index}, %c{index} : ({_DYNAMIC}, {_STATIC}) -> {_DYNAMIC}"
        lines += [
            f"%c{index} = {_constant(f'{index}.0', _STATIC)}",
            f"%a{index} = {total}",
            f"%b{index} = {total}",
            f"%dead{index} = tosa.abs %b{index} : ({_DYNAMIC}) -> {_DYNAMIC}",
            f"%v{index + 1} = tosa.transpose %a{index} {{perms = array<i32: 0, 1>}} : ({_DYNAMIC}) -> {_DYNAMIC}",
        ]
    return "\n".join([*lines, f"return %v{steps} : {_DYNAMIC}", "}"])


def calls(count: int) -> str:
    """Small functions, each called once."""
    names = [f"@f{index}" for index in range(count)]
    callees = [_function(lambda x: _binary("circle.add", x, x), 1, _STATIC, name=f"private {name}") for name in names]
    main = _function(lambda x: f"func.call {names.pop()}({x}) : ({_STATIC}) -> {_STATIC}", count, _STATIC)
    return "".join([*callees, main])


def regions(count: int) -> str:
    """Branches in a row."""

    def branch(x: str) -> str:
        region = f"{{ ^bb0(%a: {_STATIC}): %b = {_binary('circle.add', '%a', '%a')} circle.yield %b : {_STATIC} }}"
        return f"circle.if %true, {x} : (tensor<i1>, {_STATIC}) -> {_STATIC} {region} else {region}"

    condition = f"%true = {_constant('true', 'tensor<i1>', 'circle.pseudo_const', 'value')}\n"
    return _function(branch, count, _STATIC, condition)


def constant(elements: int) -> str:
    """The sum of the argument and one constant of random f32 values."""
    type, values = _tensor([elements], "f32"), np.random.default_rng(0).random(elements, np.float32)
    weights = _constant(f'"0x{values.tobytes().hex().upper()}"', type)
    return _function(lambda x: _binary("tosa.add", x, "%weights", type), 1, type, f"%weights = {weights}\n")


def _doubling(shape: Sequence[int], element: str, op: str, count: int, parameters: str) -> str:
    """`op` names the input's type `{0}` and the result's `{1}`."""
    height, width, channels = shape
    source, target = _tensor([1, *shape], element), _tensor([1, 2 * height, 2 * width, channels], element)
    ops = "".join(f"%y{index} = {op.format(source, target)}\n" for index in range(count))
    return f"func.func @main(%x: {source}) -> {target} {{\n{parameters}{ops}return %y{count - 1} : {target}\n}}\n"


def resizes(count: int, shape: Sequence[int] = (4, 4, 3), element: str = "f32") -> str:
    """Doublings of one image by `tosa_ext.resize`."""
    parameters = "".join(
        f"%{name} = tosa.const_shape {{values = dense<{values}> : tensor<{len(values)}xindex>}} "
        f": () -> !tosa.shape<{len(values)}>\n"
        for name, values in {"scale": [2, 1, 2, 1], "offset": [0, 0], "border": [1, 1]}.items()
    )
    op = (
        "tosa_ext.resize %x, %scale, %offset, %border {{mode = NEAREST_NEIGHBOR, nearest_mode = FLOOR}} "
        ": ({0}, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> {1}"
    )
    return _doubling(shape, element, op, count, parameters)


def examples(count: int) -> str:
    """Functions that each use the attribute which examples/nearest_mode.py adds to `tosa.resize`."""
    one = resizes(1).replace("tosa_ext.resize", "tosa.resize")
    return "".join(one.replace("@main", f"@example{index}") for index in range(count))


def circle_resize(shape: Sequence[int], element: str = "f32") -> str:
    """The same doubling in Circle."""
    size = _constant(str([2 * shape[0], 2 * shape[1]]), "tensor<2xi32>", "circle.pseudo_const", "value")
    op = "circle.resize_nearest_neighbor %x, %size : ({0}, tensor<2xi32>) -> {1}"
    return _doubling(shape, element, op, 1, f"%size = {size}\n")
