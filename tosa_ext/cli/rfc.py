"""Write what reviewers ask of a change to the spec: a README, the entries for tosa.xml, and test vectors."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from tosa_ext.cli.job import parse_job
from tosa_ext.cli.usage import CommandParser
from tosa_ext.errors import Error, Place, counted
from tosa_ext.formats.output import output_file
from tosa_ext.lab.progress import Progress
from tosa_ext.lab.rfc import MARK, VECTORS, make_rfc

_EXAMPLES = """
tosa-ext rfc examples/nearest_mode.mlir --load examples/nearest_mode.py -p lower-resize-modes --out rfc
"""


def main(arguments: Sequence[str]) -> int:
    parser = CommandParser("rfc", __doc__, _EXAMPLES)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write")
    job, options = parse_job(parser, arguments)
    if not options.load:
        parser.error("name the proposal with --load PROPOSAL.py")
    folder: Path = options.out
    _refuse_others_files(folder)

    with Progress() as progress:
        rfc = make_rfc(job.workbench, job.load(), job.passes, progress)
    # The vectors of an example that is gone must not stay.
    shutil.rmtree(folder / VECTORS, ignore_errors=True)
    for name, data in sorted(rfc.files.items()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with output_file(str(folder / name), is_model=True) as stream:
            stream.write(data)
    sys.stderr.writelines(f"note: {note}\n" for note in rfc.notes)
    tests = sum(name.endswith("desc.json") for name in rfc.files)
    print(*rfc.verdicts.values(), f"wrote README.md, tosa.xml and {counted(tests, 'test')} to {folder}", sep="\n")
    return int(rfc.is_refuted)


def _refuse_others_files(folder: Path) -> None:
    readme = folder / "README.md"
    if not (readme.is_file() and readme.read_bytes().startswith(MARK.encode())):
        for path in (readme, folder / "tosa.xml", folder / VECTORS):
            if path.exists():
                raise Error("rfc did not write this, and would replace it; choose another folder", Place(str(path)))
