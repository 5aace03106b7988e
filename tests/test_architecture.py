import ast
import subprocess
import sys

import pytest

from tests.shared import ROOT

PACKAGE = ROOT / "tosa_ext"
LAYERS = [
    ["errors", "families"],
    ["limits", "mistakes"],
    ["shapes"],
    ["kernels"],
    ["sampling"],
    ["dialects"],
    ["numerics"],
    ["formats", "transforms", "interpreter"],
    ["proposal", "adoption"],
    ["draft", "pickling"],
    ["workbench"],
    ["program"],
    ["lab"],
    ["cli", "__init__"],
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_each_part_imports_only_from_those_above_it():
    faults = []
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imports_of(path):
            top, _, rest = name.partition(".")
            other = rest.partition(".")[0] or "__init__"
            if top == "tosa_ext" and other != part and DEPTH[other] >= DEPTH[part]:
                faults.append(f"{path} imports {name}")
            if top == "xdsl" and part in ("shapes", "kernels", "sampling"):
                faults.append(f"{path} imports xDSL")
    assert faults == []


def python(program):
    return subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True).stdout


def test_text_needs_no_heavy_library():
    loaded = python(
        "import sys, tosa_ext\n"
        "tosa_ext.run(tosa_ext.transform(tosa_ext.load('examples/four_modes.mlir'), 'lower-resize-modes'))\n"
        "print(*sys.modules)"
    ).split()
    assert "numpy" in loaded
    assert not {"onnx", "z3", "matplotlib", "circle_schema", "ml_dtypes", "tosa_ext.dialects.circle"} & set(loaded)


@pytest.mark.parametrize("before", ["", "import tosa_ext; tosa_ext.load('examples/four_modes.mlir')\n"])
def test_stock_xdsl_keeps_its_own_tosa(before, tmp_path):
    source = tmp_path / "stock.mlir"
    source.write_text('%0 = "test.op"() : () -> tensor<2xf32>\n%1 = tosa.sin %0 : (tensor<2xf32>) -> tensor<2xf32>')
    printed = python(f"{before}from xdsl.xdsl_opt_main import xDSLOptMain\nxDSLOptMain(args=[{str(source)!r}]).run()")
    assert printed.startswith("builtin.module")
    assert "tosa.sin" in printed
