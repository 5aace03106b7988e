"""What reviewers ask of a change to the spec, made from a proposal and its examples."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tosa_ext.dialects.functions import public_functions
from tosa_ext.errors import Error, quoted, require
from tosa_ext.lab.check import Settings, check_module
from tosa_ext.lab.progress import Progress
from tosa_ext.lab.prove import ProofSettings, prove_module
from tosa_ext.lab.rfc import readme
from tosa_ext.lab.rfc.examples import RunExample, run_example, vector_files
from tosa_ext.lab.rfc.operators import proposed_ops
from tosa_ext.lab.rfc.spec_xml import spec_xml
from tosa_ext.transforms.inline import InlinePass
from tosa_ext.workbench import Workbench

MARK = "<!-- Written by tosa-ext rfc, which replaces this file, tosa.xml and vectors/ when it is run again. -->"
VECTORS = "vectors"


@dataclass
class Rfc:
    files: dict[str, bytes] = field(default_factory=dict)
    """The contents of each file, by its path within the folder."""
    verdicts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    is_refuted: bool = False


def make_rfc(workbench: Workbench, module: ModuleOp, passes: Sequence[ModulePass], progress: Progress) -> Rfc:
    ops = proposed_ops(workbench, module)
    require(ops, "the proposal adds or changes no op, so there is nothing to propose")
    functions = public_functions(module)
    require(functions, "there is no example: the file has no public function")
    rfc, lowered = Rfc(), workbench.transformed(module, passes) if passes else None
    if passes:
        checked = check_module(workbench, module, passes, Settings(), progress)
        proved = prove_module(workbench, module, passes, ProofSettings())
        rfc.verdicts = {"check": str(checked), "prove": str(proved)}
        rfc.is_refuted = not checked.passed or proved.verdict == "refuted"
    paragraphs = [MARK, f"# Proposal: {readme.escaped(', '.join(op.op_type.name for op in ops))}"]
    paragraphs += [paragraph for op in ops for paragraph in readme.operator_section(op)]
    paragraphs += ["## Examples", "The results are those of the proposal's kernels."]
    inlined = workbench.transformed(lowered or module, [InlinePass()])
    for number, function in enumerate(functions):
        example = run_example(workbench, module, function)
        vectors = _add_vectors(rfc, workbench, inlined, example, number)
        paragraphs += readme.example_section(example, lowered, vectors)
    paragraphs += readme.evidence_section(",".join(each.name for each in passes), rfc.verdicts)
    rfc.files["README.md"] = "\n\n".join(paragraphs).encode(errors="replace") + b"\n"
    rfc.files["tosa.xml"] = spec_xml(ops, workbench.in_force.extensions).encode()
    return rfc


def _add_vectors(rfc: Rfc, workbench: Workbench, lowered: ModuleOp, example: RunExample, number: int) -> str:
    """Add the example's test vectors to the files, and return the README's paragraph about them."""
    if not example.results:
        return "It returns nothing, so it has no test vectors."
    try:
        files = vector_files(workbench, lowered, example)
    except Error as error:
        rfc.notes.append(f"{quoted(example.name)} has no test vectors: {error.message}")
        return f"**It has no test vectors:** {readme.escaped(error.message)}"
    folder = f"{VECTORS}/{number}_{re.sub('[^A-Za-z0-9]+', '_', example.name)[:64]}"
    rfc.files |= {f"{folder}/{name}": data for name, data in files.items()}
    return f"These values, with the lowered graph, are a test: `tosa_reference_model --test_desc={folder}/desc.json`."
