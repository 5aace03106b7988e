"""`--verify-diagnostics` passes and fails for the same comments as mlir-opt's."""

import pytest

from tests.oracles.mlir import MlirError, mlir_opt
from tosa_ext.cli import main

GOOD = "func.func private @f()"
BAD = "func.func @f()"
CASES = {
    "same line": (f"{BAD} // expected-error {{{{cannot have public}}}}", True),
    "+N": (f"// expected-error @+2 {{{{public}}}}\n\n{BAD}", True),
    "-N": (f"{BAD}\n// expected-error@-1 {{{{public}}}}", True),
    "below": (f"// expected-error@below {{{{public}}}}\n{BAD}", True),
    "above": (f"{BAD}\n// expected-error@above {{{{public}}}}", True),
    "regex": (f"{BAD} // expected-error-re {{{{op {{{{s.*n}}}} cannot}}}}", True),
    "nothing": (GOOD, True),
    "parts": (f"{GOOD}\n// -----\n// expected-error@+1 {{{{public}}}}\n{BAD}\n// -----\n{GOOD}", True),
    "unexpected": (BAD, False),
    "unproduced": (f"{GOOD} // expected-error {{{{public}}}}", False),
    "other text": (f"{BAD} // expected-error {{{{pubilc}}}}", False),
    "other line": (f"// expected-error@+1 {{{{public}}}}\n\n{BAD}", False),
    "other kind": (f"{BAD} // expected-warning {{{{public}}}}", False),
    "no regex without -re": (f"{BAD} // expected-error {{{{op {{{{s.*n}}}} cannot}}}}", False),
    "plain text in -re": (f"{BAD} // expected-error-re {{{{p.blic}}}}", False),
    "bad regex": (f"{BAD} // expected-error-re {{{{ {{{{(}}}} }}}}", False),
    "one of two": (f"// expected-error@below {{{{public}}}}\n// expected-error@below {{{{other}}}}\n{BAD}", False),
}
FLAGS = ("--verify-diagnostics", "--split-input-file")


@pytest.mark.parametrize(("text", "passes"), CASES.values(), ids=CASES)
def test_verdict(text, passes, tmp_path):
    (path := tmp_path / "case.mlir").write_text(text + "\n")
    assert main(["opt", str(path), *FLAGS]) == (0 if passes else 1)
    if passes:
        mlir_opt(text + "\n", *FLAGS)
    else:
        with pytest.raises(MlirError):
            mlir_opt(text + "\n", *FLAGS)


def test_both_faults_are_named(tmp_path, capsys):
    (path := tmp_path / "case.mlir").write_bytes(
        f"{BAD}\r\n// -----\r\n{GOOD} // expected-error {{{{x}}}}\r\n".encode()
    )
    assert main(["opt", str(path), *FLAGS]) == 1
    errors = capsys.readouterr().err
    assert "case.mlir:1:1: error: unexpected error: 'func.func' op symbol declaration" in errors
    assert 'case.mlir:3:27: error: expected error "x" was not produced' in errors
