"""Real models and known answers. They are other people's files, and live in `../shared`, beside the checkout."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"


def shared_file(name):
    path = SHARED / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is absent")
    return path


def shared_cases(name, keep=lambda case: True):
    """The cases of a JSON file in `../shared/cases`, as parameters; one that skips if the file is absent."""
    path = SHARED / "cases" / name
    if not path.exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason=f"../shared/cases/{name} is absent"))]
    cases = [case for case in json.loads(path.read_text()) if keep(case)]
    return [pytest.param(case, id=case.get("name") or case["url"].split("/", 4)[-1]) for case in cases]
