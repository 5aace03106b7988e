"""The draft's rows of types, against Arm's `tosa-opt`, which judges all the programs in one call."""

import re
import subprocess
from collections import defaultdict
from itertools import product

import pytest

import tosa_ext
from tests.draft.programs import MX, one_op, zero
from tests.oracles import arm
from tosa_ext import draft
from tosa_ext.proposal import tosa

EXTENSIONS = f"{arm.EXTENSIONS},{arm.DRAFT_EXTENSIONS}".split(",")
PROFILES = ["pro_int", "pro_fp"]
ELEMENTS = [str(row.types[0]) for row in draft.ConstOp.ROWS]
OPS = {op.name[5:]: op for op in (*draft.proposal.amendments, *draft.proposal.definitions.ops)}
OPS = {name: op for name, op in OPS.items() if name != "const" and not name.endswith("_shape")}
FLOATS = ["f8E4M3FN", "f8E5M2", "f16", "bf16", "f32"]
UNARY = "abs bitwise_not clz identity"


def program(name, a, *others):
    """The op with the element types of one row."""
    b, r = (others or [a])[0], (others or [a])[-1]
    x, image, window = f"1x1x32x{a}", f"1x1x1x32x{a}", [[1, 1], [1, 1], [0] * 4]
    if "conv" in name:
        ones = "1x" * (4 if name == "conv3d" else 3)
        axes = len(ones) // 2 - 1
        slide = f"pad({[0] * 2 * axes}) stride({[1] * axes}) dilation({[1] * axes})"
        slide = "out_pad([0, 0, 0, 0]) stride([1, 1])" if "transpose" in name else slide
        weights, channels = (f"1x1x32x1x{b}", 32) if "depthwise" in name else (f"{ones}32x{b}", 1)
        operands = [f"{ones}32x{a}", weights, f"1x{others[1]}", zero(a), zero(b)]
        return one_op(name, operands, f"{slide} acc_type({r})", f"{ones}{channels}x{others[1]}")
    operands, attributes, result = {
        **dict.fromkeys(UNARY.split(), ([x], "", f"1x1x32x{r}")),
        **dict.fromkeys(["argmax", "argmin"], ([x], "axis(2)", f"1x1x{r}")),
        **dict.fromkeys(["reduce_max", "reduce_min", "reduce_sum", "reverse"], ([x], "axis(0)", f"1x1x32x{r}")),
        **dict.fromkeys(["reshape", "tile"], ([x, [1, 1, 32 if name == "reshape" else 1]], "", f"1x1x32x{r}")),
        **dict.fromkeys(["matmul", "matmul_t"], ([x, f"1x32x32x{b}", zero(a), zero(b)], "", f"1x1x32x{r}")),
        "cast": ([x], "input_unsigned(false)", f"1x1x32x{r}"),
        "arithmetic_right_shift": ([x, x], "round(false)", f"1x1x32x{r}"),
        "mul": ([x, x, zero("i8")], "", f"1x1x32x{r}"),
        "negate": ([x, zero(a), zero(r)], "", f"1x1x32x{r}"),
        "select": (["1x1x32xi1", x, x], "", f"1x1x32x{r}"),
        "concat": ([x, x], "axis(0)", f"2x1x32x{r}"),
        "pad": ([x, [0] * 6, zero(a)], "", f"1x1x32x{r}"),
        "slice": ([x, [0, 0, 0], [1, 1, 32]], "", f"1x1x32x{r}"),
        "transpose": ([x], "perms([1, 0, 2])", f"1x1x32x{r}"),
        "gather": ([x, f"1x1x{b}"], "", f"1x1x32x{r}"),
        "scatter": ([x, f"1x1x{b}", x], "", f"1x1x32x{r}"),
        "row_gather": ([x, f"1x1x{b}", "1 : 1xi32"], "", f"1x1x32x{r}"),
        "resize": ([image, [1] * 4, [0, 0], [0, 0]], "mode<NEAREST_NEIGHBOR>", f"1x1x1x32x{r}"),
        "max_pool2d_adaptive": ([image, *window], "", f"1x1x1x32x{r}"),
        "avg_pool2d_adaptive": ([image, zero(a), zero(b), *window], f"acc_type({r})", f"1x1x1x32x{b}"),
        "dim": ([x], "axis(0)", "!tosa.shape<1>"),
    }.get(name, ([x, x], "", f"1x1x32x{r}"))
    text = one_op(name, operands, attributes, result)
    # Arm's validator drops an op whose result nothing uses.
    use = "tosa.assert_equal_shape %r, %r allow_broadcast(false) : (!tosa.shape<1>, !tosa.shape<1>) -> ()\nreturn"
    return text.replace("return", use) if name == "dim" else text


def arm_admits(cases, apart=False):
    """For each pair of a program and the profiles and extensions of its target.

    The programs of one target share a module, unless some may not verify, which would stop the whole module.
    """
    groups = defaultdict(list)
    for index, (text, features) in enumerate(cases):
        function = text.replace("@main", f"@case{index}").replace("\n", " ")
        groups[frozenset(features), apart and index].append(function)
    modules = []
    for (features, _), functions in groups.items():
        profiles, extensions = (", ".join(x for x in names if x in features) for names in (PROFILES, EXTENSIONS))
        target = f'level = "8k", profiles = [{profiles}], extensions = [{extensions}]'
        attribute = f'tosa.target_env = #tosa.target_env<specification_version = "1.1.draft", {target}>'
        modules.append("\n".join([f"module attributes {{{attribute}}} {{", *functions, "}"]))
    flags = ["--split-input-file", "--mlir-disable-threading", "--mlir-print-op-on-diagnostic=false"]
    command = [arm.tool("tosa-opt"), *flags, "--tosa-validate=strict-op-spec-alignment"]
    errors = subprocess.run(command, input="\n// -----\n".join(modules), capture_output=True, text=True).stderr
    refused = set(map(int, re.findall(r"@case(\d+)", errors)))
    return [index not in refused for index in range(len(cases))]


def we_admit(text, features):
    profiles, extensions = (",".join(x for x in names if x in features) for names in (PROFILES, EXTENSIONS))
    options = f"version=1.1.draft profiles={profiles} extensions={extensions or 'none'}"
    try:
        tosa_ext.transform(tosa_ext.parse(text), f"tosa-validate{{{options}}}")
    except tosa_ext.Error:
        return False
    return True


def new_rows():
    return [(name, row) for name, op in OPS.items() for row in op.ROWS if row.since == tosa.DRAFT]


def targets(row):
    """Both profiles and the row's extensions; and that less each extension, or if it has none, less each profile."""
    required = [name for name in row.requires if name in EXTENSIONS]
    yield {*PROFILES, *required}
    yield from ({*PROFILES, *required} - {name} for name in required or PROFILES)


def disagreements(cases):
    theirs = arm_admits([(program(name, *types), features) for name, types, features in cases])
    assert any(theirs) and not all(theirs)
    return [
        f"{name} {types} {sorted(set(features) - set(PROFILES))[:5]}: Arm says {verdict}"
        for (name, types, features), verdict in zip(cases, theirs, strict=True)
        if we_admit(program(name, *types), features) != verdict
    ]


@pytest.mark.parametrize("step", [131, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_each_row_needs_what_arm_says(step):
    cases = [(name, tuple(map(str, row.types)), each) for name, row in new_rows()[::step] for each in targets(row)]
    assert disagreements(cases) == []


@pytest.mark.exhaustive
def test_arm_has_no_row_that_we_lack():
    cases = []
    for name, op in OPS.items():
        known = {tuple(map(str, row.types)) for row in op.ROWS}
        if len(op.ROWS[0].types) <= 2 and name != "cast":
            tried = {(a, *(a if each == row[0] else each for each in row[1:])) for a in ELEMENTS for row in known}
        elif name in ("gather", "scatter", "row_gather"):
            tried = {(a, index, a) for a in ELEMENTS for index in ("i32", "i64")}
        else:
            tried = set(product(*map(set, zip(*known, strict=True))))
            # Of the integer and block-scaled types, a few stand for all.
            tried = {row for row in tried if "conv" not in name or {*row} <= {*FLOATS, MX["mxi8"]}}
        cases += [(name, types) for types in sorted(tried - known)]
    admitted = arm_admits([(program(name, *types), [*PROFILES, *EXTENSIONS]) for name, types in cases], apart=True)
    assert [case for case, verdict in zip(cases, admitted, strict=True) if verdict] == []


@pytest.mark.parametrize("name", [name for name in OPS if "conv" in name])
def test_a_row_of_builtin_types_loads_the_draft(name, monkeypatch):
    monkeypatch.setattr("tosa_ext.dialects.draft.loaded_draft", lambda: None)
    module = tosa_ext.parse(program(name, "f8E5M2", "f8E5M2", "f32", "f32"))
    assert any(isinstance(op, OPS[name]) for op in module.walk())
