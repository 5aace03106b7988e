import re
from collections import defaultdict

from tests.shared import ROOT

PACKAGE = ROOT / "tosa_ext"


def dialect_of(path):
    """The dialect's package or file; None for a file outside the dialects."""
    parts = path.relative_to(PACKAGE).parts
    return {"dialects": parts[:2], "draft": parts[:1]}.get(parts[0])


def test_no_two_classes_share_a_name_but_ops_of_different_dialects():
    files = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for name in re.findall(r"^ *class _*(\w+)[(:]", path.read_text(), re.MULTILINE):
            files[name].append(path)

    def is_allowed(name, paths):
        dialects = set(map(dialect_of, paths)) - {None}
        return len(paths) == 1 or (name.endswith("Op") and len(dialects) == len(paths))

    assert {name: paths for name, paths in files.items() if not is_allowed(name, paths)} == {}
