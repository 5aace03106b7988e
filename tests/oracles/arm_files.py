"""Running a `.tosa` file, as it is, on Arm's reference model."""

import json
import tempfile
from pathlib import Path

import numpy as np

from tests.oracles import arm


def _main_block(path, folder):
    arm.call("flatc", "--json", "--strict-json", "--raw-binary", "-o", folder, arm.tool("tosa.fbs"), "--", path)
    return json.loads((folder / f"{path.stem}.json").read_text())["regions"][0]["blocks"][0]


def run(path, *inputs, names=None):
    """`names` lists the "inputs" and "outputs", which take minutes to read from a large file."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        block = names or _main_block(path, folder)
        sources = [f"input_{index}.npy" for index in range(len(inputs))]
        targets = [f"output_{index}.npy" for index in range(len(block["outputs"]))]
        for file, array in zip(sources, inputs, strict=True):
            np.save(folder / file, np.asarray(array, order="C"))
        (folder / "graph.tosa").write_bytes(path.read_bytes())
        job = {"tosa_file": "graph.tosa", "ifm_name": block["inputs"], "ifm_file": sources}
        (folder / "job.json").write_text(json.dumps(job | {"ofm_name": block["outputs"], "ofm_file": targets}))
        arm.call("tosa_reference_model", f"--test_desc={folder}/job.json", "--tosa_level=EIGHTK")
        return tuple(np.load(folder / file) for file in targets)
