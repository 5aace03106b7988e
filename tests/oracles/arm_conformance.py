"""Arm's conformance tests: generating them, and judging a result by Arm's checker."""

import json
import subprocess
from contextlib import contextmanager

import ml_dtypes
import numpy as np

import tosa_ext
from tests.oracles import arm
from tests.shared import ROOT

RELEASED, DRAFT = "1.0", "1.1.draft"

_EXTENSIONS = [f"tosa-ext-{name.replace('_', '-')}" for name in arm.EXTENSIONS.split(",")]
_DRAFT_EXTENSIONS = [f"tosa-ext-{name.replace('_', '-')}" for name in [*arm.DRAFT_EXTENSIONS.split(","), "argmin"]]
_TARGETS = {
    RELEASED: ["--tosa-version", "1.0.2", "--extension", *_EXTENSIONS],
    DRAFT: ["--extension", *_EXTENSIONS, *_DRAFT_EXTENSIONS],
}
_BLOCK_VALUES = {
    "FP8E4M3": (ml_dtypes.float8_e4m3fn, 8),
    "FP8E5M2": (ml_dtypes.float8_e5m2, 8),
    "FP6E2M3": (ml_dtypes.float6_e2m3fn, 6),
    "FP6E3M2": (ml_dtypes.float6_e3m2fn, 6),
    "FP4E2M1": (ml_dtypes.float4_e2m1fn, 4),
    "MXINT8": (np.int8, 8),
}


@contextmanager
def generator():
    """Gives a function that writes up to `size` valid and `size` invalid tests of an operator, and returns them."""
    command = [arm.tool("python"), ROOT / "tests/oracles/arm_generator_server.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def generate(folder, operator, size, seed, *options, version=RELEASED):
            arguments = [
                "-o",
                str(folder),
                "--filter",
                f"^{operator}$",
                "--seed",
                str(seed),
                *options,
                *_TARGETS[version],
            ]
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
        self._judged = self._description["meta"].get("compliance", {}).get("tensors", {})

    def module(self):
        return tosa_ext.load(self.folder / "test.tosa")

    def inputs(self):
        """As they are on disk, where bf16 and fp8 are raw bytes; but block-scaled ones as their numbers."""
        tensors = self._description["meta"].get("data_gen", {}).get("tensors", {})
        files = zip(self._description["ifm_name"], self._description["ifm_file"], strict=True)
        return [_loaded(self.folder / file, tensors.get(name, {})) for name, file in files]

    def run_reference(self):
        """Floats are computed in f64, with the bounds that the checker needs."""
        precise = self._description["test_details"]["operator"] != "RESCALE"  # Its INEXACT_ROUND would change too.
        precise &= not any("scale_tensor_name" in tensor for tensor in self._judged.values())
        arm.call("tosa_reference_model", "--test_desc=./desc.json", f"--precise_mode={precise:d}", cwd=self.folder)
        for tensor in self._judged.values():
            if "max_relative_info" in tensor and self.name.endswith("_fs"):
                self._correct_resize_bound(tensor["max_relative_info"])

    def _correct_resize_bound(self, bound):
        """RESIZE's bound is relative to the largest input. For its special values the generator states 1 instead."""
        image, kind = self.inputs()[0], self._description["test_details"]["output_types"][0]
        raw = ml_dtypes.bfloat16 if kind == "BF16" else _BLOCK_VALUES.get(kind, [image.dtype])[0]
        sizes = np.abs(image.view(raw).astype(np.float64))
        bound["max"] = sizes[np.isfinite(sizes)].max(initial=0)
        (self.folder / "desc.json").write_text(json.dumps(self._description))

    def check(self, results):
        """After `run_reference`: integers and block-scaled numbers must be equal; floats, within the spec's bounds."""
        outputs = zip(self._description["ofm_name"], self._description["ofm_file"], results, strict=True)
        for name, file, result in outputs:
            expected = _loaded(self.folder / file, self._judged.get(name, {}))
            if expected.dtype.kind in "bi" or "scale_tensor_name" in self._judged.get(name, {}):
                np.testing.assert_array_equal(result, expected, strict=True)
                continue
            np.save(self.folder / "ours.npy", result.view(np.uint8) if result.dtype.name == "float8_e5m2" else result)
            flags = [f"--ofm_name={name}", "--imp_result_file=ours.npy", f"--ref_result_file={file}"]
            if self._description["test_requirements"]["bounds_file_required"]:
                flags.append(f"--bnd_result_file=bounds_{file}")
            arm.call("tosa_verify", "--test_desc=./desc.json", *flags, cwd=self.folder)


def _loaded(path, tensor):
    """Arm's tools keep the scales in a second file, and pack the values' bits, the lowest first."""
    array, scale_path = np.load(path), path.with_stem(f"{path.stem}_scale")
    if not scale_path.exists():
        return array
    scales = np.load(scale_path).view(ml_dtypes.float8_e8m0fnu).astype(np.float64).repeat(32, -1)
    dtype, width = _BLOCK_VALUES[tensor["data_type"]]
    bits = np.unpackbits(array.view(np.uint8), bitorder="little").reshape(-1, width)
    values = np.packbits(bits, 1, bitorder="little").view(dtype).astype(np.float64).reshape(scales.shape)
    with np.errstate(all="ignore"):
        return (values * scales / (64 if dtype is np.int8 else 1)).astype(np.float32)
