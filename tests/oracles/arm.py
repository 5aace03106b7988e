"""Arm's TOSA tools: the strict validator and the reference model. `make test` installs them in `.venv-tosa`."""

import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import tosa_ext
from tests.shared import ROOT
from tosa_ext.dialects.functions import entry_function, functions_of

ENVIRONMENT = ROOT / ".venv-tosa"
EXTENSIONS = "int16,int4,bf16,fp8e4m3,fp8e5m2,fft,variable,controlflow,doubleround,inexactround"
DRAFT_EXTENSIONS = "int64,shape,mxfp_conv,mx_common,mx_fp4e2m1,mx_fp6e2m3,mx_fp6e3m2,mx_fp8e4m3,mx_fp8e5m2,mx_int8"


class ArmError(Exception):
    """One of the tools refused a program or its inputs."""


@cache
def binaries():
    return next(ENVIRONMENT.glob("lib/*/site-packages/tosa_tools/bin"), None)


def tool(name):
    """A program or file of the tools: the native one if there is one, else the environment's script."""
    if binaries() is None:
        pytest.skip("Arm's TOSA tools are not installed; `make test` installs them")
    native = binaries() / name
    return native if native.exists() else ENVIRONMENT / "bin" / name


def call(name, *arguments, text="", cwd=None):
    process = subprocess.run([tool(name), *arguments], input=text, cwd=cwd, capture_output=True, text=True, timeout=600)
    if process.returncode != 0:
        raise ArmError(f"{name} exited with {process.returncode}: {process.stderr[:800]}{process.stdout[:800]}")
    return process.stdout


def validate(module, version="1.0"):
    """Raise `ArmError` unless the module is legal TOSA at level 8K; return its text with that target on it."""
    extensions = EXTENSIONS if version == "1.0" else f"{EXTENSIONS},{DRAFT_EXTENSIONS}"
    target = f"specification_version={version} level=8k profiles=pro_int,pro_fp extensions={extensions}"
    flags = [f"--tosa-attach-target={target}", "--tosa-validate=strict-op-spec-alignment", "--mlir-print-op-generic"]
    return call("tosa-opt", *flags, text=tosa_ext.to_text(module, generic=True))


def only_function(module, entry=None):
    """A copy of the module with one function, named `main`, since the serializer takes no more."""
    module = module.clone()
    kept = entry_function(module, entry)
    for function in functions_of(module).values():
        if function is not kept:
            module.body.block.erase_op(function)
    kept.sym_name = type(kept.sym_name)("main")
    return module


def run(module, *inputs, entry=None):
    """Validate one function and run it on the reference model, which trusts the inputs' types and shapes."""
    schema = tool("tosa.fbs")
    legal = validate(only_function(module, entry))
    graph = call("tosa-translate", "--serialize-json", f"--tosa-flatbuffer-schema={schema}", text=legal)
    main = json.loads(graph)["regions"][0]["blocks"][0]
    sources = {name: f"input_{i}.npy" for i, name in enumerate(main.get("inputs", []))}
    targets = [f"output_{i}.npy" for i in range(len(main["outputs"]))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, array in zip(sources.values(), inputs, strict=True):
            np.save(folder / file, np.asarray(array, order="C"))
        (folder / "graph.json").write_text(graph)
        job = {"tosa_file": "graph.json", "ifm_name": list(sources), "ifm_file": list(sources.values())}
        (folder / "job.json").write_text(json.dumps(job | {"ofm_name": main["outputs"], "ofm_file": targets}))
        call(
            "tosa_reference_model", f"--test_desc={folder}/job.json", f"--operator_fbs={schema}", "--tosa_level=EIGHTK"
        )
        return tuple(np.load(folder / file) for file in targets)
