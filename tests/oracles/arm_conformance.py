"""Arm's conformance tests: generating them, reading them as MLIR, and judging a result by Arm's checker."""

import json
import re
import subprocess
from contextlib import contextmanager

import ml_dtypes
import numpy as np

from tests.oracles import arm
from tests.shared import ROOT

_EXTENSIONS = [f"tosa-ext-{name}" for name in arm.EXTENSIONS.split(",")]


@contextmanager
def generator():
    """Gives a function that writes up to `size` valid and `size` invalid tests of an operator, and returns them."""
    command = [arm.tool("python"), ROOT / "tests/oracles/arm_generator_server.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def generate(folder, operator, size, seed, *options):
            arguments = ["-o", str(folder), "--filter", f"^{operator}$", "--seed", str(seed), "--tosa-version", "1.0.2"]
            arguments += ["--dump-const-tensors", *options, "--extension", *_EXTENSIONS]
            print(json.dumps([size, seed, arguments]), file=server.stdin, flush=True)
            if int(server.stdout.readline()) != 0:
                raise arm.ArmError(f"the generator failed on {' '.join(arguments)}")
            return [Case(path.parent) for path in sorted(folder.rglob("desc.json"))]

        yield generate


class Case:
    """One generated test."""

    def __init__(self, folder):
        self.folder, self.name = folder, folder.name
        self._description = json.loads((folder / "desc.json").read_text())
        self.error = self._description["test_details"].get("ERRORIF")
        self._input_names = self._description["ifm_name"]

    def mlir(self):
        """The program in the generic form, or None if MLIR cannot express it."""
        command = [arm.tool("tosa-translate"), "--deserialize", "--mlir-print-op-generic", "test.tosa", "-o", "-"]
        translated = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=600)
        if translated.returncode == 0:
            return re.sub(r"(?m)^WARNING.*", "", translated.stdout)
        refused = re.search(r"see current operation:\s*(.*?)\s*(?:^test\.tosa:|\Z)", translated.stderr, re.S | re.M)
        return refused and self._function_around(refused[1])

    def _function_around(self, op):
        """The translator verifies what it builds, and of an invalid program prints only the op at fault."""
        op = re.sub(
            r"dense_resource<__elided__>(?= : \S*x(b?f)?\w+>)", lambda m: "dense<0.0>" if m[1] else "dense<0>", op
        )
        operands = re.findall(r"%[\w#]+", re.search(r'"\((.*?)\)', op)[1])
        types = re.findall(r"[!\w.]+<.*?>", op.rpartition(" : (")[2].partition(") -> ")[0])
        tensors = self._description["meta"]["data_gen"]["tensors"]
        names = {tensor["input_pos"]: name for name, tensor in tensors.items()}
        arguments, shapes, self._input_names = [], [], []
        for position, (operand, type) in enumerate(zip(operands, types, strict=True)):
            if type.startswith("!tosa.shape"):
                values = self._load(names[position]).ravel().tolist()
                dense = f"dense<{values or ''}> : tensor<{len(values)}xindex>"
                shapes.append(f'{operand} = "tosa.const_shape"() <{{values = {dense}}}> : () -> {type}')
            elif f"{operand}: {type}" not in arguments:
                arguments.append(f"{operand}: {type}")
                self._input_names.append(names.get(position))
        return "\n".join([f"func.func @main({', '.join(arguments)}) {{", *shapes, op, "return", "}"])

    def _load(self, name):
        return np.load(self.folder / f"{name}.npy")

    def inputs(self):
        """As they are on disk, where bf16 and fp8 are raw bytes."""
        return [self._load(name) for name in self._input_names]

    def run_reference(self):
        """Floats are computed in f64, with the bounds that the checker needs."""
        precise = self._description["test_details"]["operator"] != "RESCALE"  # Its INEXACT_ROUND would change too.
        arm.call("tosa_reference_model", "--test_desc=./desc.json", f"--precise_mode={precise:d}", cwd=self.folder)
        for tensor in self._description["meta"].get("compliance", {}).get("tensors", {}).values():
            if "max_relative_info" in tensor and self.name.endswith("_fs"):
                self._correct_resize_bound(tensor["max_relative_info"])

    def _correct_resize_bound(self, bound):
        """RESIZE's bound is relative to the largest input. For its special values the generator states 1 instead."""
        image = self._load("input-0")
        sizes = np.abs((image.view(ml_dtypes.bfloat16) if image.dtype.kind == "V" else image).astype(np.float64))
        bound["max"] = sizes[np.isfinite(sizes)].max(initial=0)
        (self.folder / "desc.json").write_text(json.dumps(self._description))

    def check(self, results):
        """After `run_reference`: integers must be equal; floats, within the spec's bounds."""
        outputs = zip(self._description["ofm_name"], self._description["ofm_file"], results, strict=True)
        for name, file, result in outputs:
            expected = np.load(self.folder / file)
            if expected.dtype.kind in "bi":
                np.testing.assert_array_equal(result, expected, strict=True)
                continue
            np.save(self.folder / "ours.npy", result.view(np.uint8) if result.dtype.name == "float8_e5m2" else result)
            flags = [f"--ofm_name={name}", "--imp_result_file=ours.npy", f"--ref_result_file={file}"]
            if self._description["test_requirements"]["bounds_file_required"]:
                flags.append(f"--bnd_result_file=bounds_{file}")
            arm.call("tosa_verify", "--test_desc=./desc.json", *flags, cwd=self.folder)
