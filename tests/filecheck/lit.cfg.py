# ruff: noqa: F821  (lit supplies `config` and `lit_config`)
import os
import shutil
import sys
from pathlib import Path

import lit.formats

root = Path(__file__).parents[2]

config.name = "tosa-ext"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(root / "build" / "lit")
config.environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
config.environment["PYTHONPATH"] = str(root)
config.substitutions += [("%examples", str(root / "examples")), ("%python", sys.executable)]

if shutil.which("mlir-opt-22"):
    config.available_features.add("mlir-opt")
elif os.environ.get("CI"):
    lit_config.fatal("mlir-opt-22 is missing, and nothing may skip in CI")
else:
    lit_config.note("mlir-opt-22 is not installed: the tests that need it are skipped")
