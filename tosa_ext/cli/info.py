"""Show a file's inputs, outputs, ops and weights, what it needs of TOSA, and all that blocks running or lowering it."""

from collections.abc import Sequence
from dataclasses import replace

from tosa_ext.cli.job import parse_job
from tosa_ext.cli.usage import CommandParser
from tosa_ext.lab.info import as_json, as_text, survey

_EXAMPLES = """
tosa-ext info model.tflite
tosa-ext info model.tflite --input-shape 0=1x320x320x3 --to boxes --json
"""


def main(arguments: Sequence[str]) -> int:
    parser = CommandParser("info", __doc__, _EXAMPLES)
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts")
    job, options = parse_job(parser, arguments)
    facts = survey(job.workbench, replace(job, whole_graph=True).transformed())
    print(as_json(facts) if options.json else as_text(facts))
    return 0
