"""Reading the equation of an `Einsum`."""

from collections.abc import Sequence

from tosa_ext.errors import require


def einsum_labels(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """The labels of the inputs' axes and of the output's, with digits for the axes that an ellipsis stands for."""
    inputs, arrow, output = equation.replace(" ", "").partition("->")
    terms = inputs.split(",")
    require(len(terms) == len(ranks), "the equation must have a term for each input")
    counts = [rank - len(term) + 3 if "..." in term else 0 for term, rank in zip(terms, ranks, strict=True)]
    digits = "".join(map(str, range(max(counts))))
    if not arrow:
        output = "..." + "".join(sorted(each for each in inputs if each.isalpha() and inputs.count(each) == 1))
    terms = [term.replace("...", digits[len(digits) - count :]) for term, count in zip(terms, counts, strict=True)]
    output = output.replace("...", digits)
    fits = list(map(len, terms)) == list(ranks) and len(set(output) & set("".join(terms))) == len(output)
    require(fits, "the equation does not fit the inputs")
    return terms, output
