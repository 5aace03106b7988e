"""From a pipeline's text to its passes."""

from collections.abc import Callable

from xdsl.passes import ModulePass
from xdsl.utils import arg_spec
from xdsl.utils.exceptions import ArgSpecParseError

from tosa_ext.errors import Error, quoted


def parse_pipeline(pipeline: str, pass_type: Callable[[str], type[ModulePass]]) -> list[ModulePass]:
    try:
        return [pass_type(spec.name).from_spec(spec) for spec in arg_spec.parse_pipeline(pipeline)]
    except ArgSpecParseError:
        raise Error(
            f"bad pipeline {quoted(pipeline)}: write pass names with commas between, and no spaces or nesting, "
            "as in 'cse,tosa-validate{level=none}'"
        ) from None
    except ValueError as error:
        raise Error(f"bad pipeline: {error}") from None
