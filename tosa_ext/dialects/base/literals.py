"""Numbers as MLIR spells them. Reading what these functions print gives the same bits, NaN payloads included."""

import math
import re
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

import numpy as np
from xdsl.dialects.builtin import AnyFloat, IntegerType, Signedness
from xdsl.ir import Attribute

from tosa_ext.dialects.base.elements import dtype_of, storage_of
from tosa_ext.errors import Error
from tosa_ext.kernels import Array

_DECIMAL_FLOAT = re.compile(r"-?[0-9]++\.[0-9]*+(?:[eE][-+]?[0-9]++)?")
_INTEGER = re.compile(r"-?(?:(0x[0-9a-fA-F]{1,400})|[0-9]{1,400})")
_F64_FRACTION_BITS = 52


class LiteralError(Error):
    def __init__(self, word: str, fault: str) -> None:
        super().__init__(f"{word[:40]!r} {fault}")
        self.word = word


def width_of(element: Attribute) -> int:
    stored = storage_of(element)
    return stored.width.data if isinstance(stored, IntegerType) else 8 * dtype_of(stored).itemsize


def bits_of(array: Array) -> Array:
    return array.view(f"u{array.itemsize}")


def parse_numbers(words: Sequence[str], element: Attribute) -> Array:
    dtype = dtype_of(element)
    if dtype.kind == "c" and words:
        raise LiteralError(words[0], "is part of a complex number, and constants of those are not supported")
    if not isinstance(element, AnyFloat):
        return np.array(parse_integers(words, element), np.int8 if dtype.kind == "b" else dtype).astype(dtype)
    patterns = {i: _bit_pattern(word, element) for i, word in enumerate(words) if not _DECIMAL_FLOAT.fullmatch(word)}
    values = rounded([0.0 if i in patterns else float(word) for i, word in enumerate(words)], dtype)
    bits_of(values)[list(patterns)] = np.array(list(patterns.values()), np.uint64)
    return values


def parse_integers(words: Sequence[str], element: Attribute) -> list[int]:
    """As in MLIR, a signless type also takes the unsigned spelling of its negative values."""
    stored, span = storage_of(element), 1 << width_of(element)
    signedness = stored.signedness.data if isinstance(stored, IntegerType) else Signedness.SIGNED
    low = 0 if signedness == Signedness.UNSIGNED else -(span // 2)
    end = low + span if signedness == Signedness.SIGNED else span
    truth = {"false": 0, "true": low or 1} if span == 2 else {}

    def parse(word: str) -> int:
        if word in truth:
            return truth[word]
        if not (match := _INTEGER.fullmatch(word)):
            raise LiteralError(word, f"is not an integer of type {stored}")
        if not low <= (value := int(word, 16 if match[1] else 10)) < end:
            raise LiteralError(word, f"is out of range for {stored}")
        return (value - low) % span + low

    return [parse(word) for word in words]


def _bit_pattern(word: str, element: Attribute) -> int:
    if not (match := _INTEGER.fullmatch(word)):
        raise LiteralError(word, "is not a float; write it as 1.0 or 1.0e-3, and infinity or NaN as its bits in hex")
    if not match[1]:
        raise LiteralError(word, f"is an integer; add '.0' to make it a value of type {element}")
    if word.startswith("-") or int(word, 16) >> width_of(element):
        raise LiteralError(word, f"is out of range for the bits of {element}")
    return int(word, 16)


def rounded(values: Sequence[float] | Array, dtype: np.dtype[Any]) -> Array:
    """The nearest values of a float type; as in MLIR, what overflows becomes infinite."""
    exact = np.array(values, np.float64)
    with np.errstate(all="ignore"):
        if dtype.itemsize >= 4:
            return exact.astype(dtype)
        # ml_dtypes narrows by way of float32, and so rounds twice. Rounding to odd makes the first step harmless.
        single = exact.astype(np.float32)
        bits = bits_of(single)
        bits[:] = (bits - (abs(single) > abs(exact))) | (abs(single - exact) > 0)
        return single.astype(dtype)


def format_numbers(values: Array, element: Attribute) -> list[str]:
    if not isinstance(element, AnyFloat):
        return ["true" if v else "false" for v in values] if width_of(element) == 1 else list(map(str, values.tolist()))
    with np.errstate(all="ignore"):
        floats = values.astype(np.float64).tolist()
    short = [_short_form(value) for value in floats]
    enough = rounded([float(text) for text in short], values.dtype) == values
    digits = 17 if values.itemsize == 8 else 9
    texts = [
        text if fits else _long_form(value, digits) for text, fits, value in zip(short, enough, floats, strict=True)
    ]
    return [text if "." in text else f"0x{bits:X}" for text, bits in zip(texts, bits_of(values).tolist(), strict=True)]


def _decimal(value: float, digits: int) -> Decimal:
    """LLVM's rounding: cut off what an estimate from the bit length says is spare, then round half up."""
    numerator, denominator = abs(value).as_integer_ratio()
    places = denominator.bit_length() - 1
    scaled = numerator * 5**places
    spare = max(0, (scaled.bit_length() - (digits * 196 + 58) // 59) * 59 // 196)
    cut = Decimal(f"{scaled // 10**spare}e{spare - places}").copy_sign(Decimal(math.copysign(1, value)))
    return cut.normalize(Context(digits, ROUND_HALF_UP))


def _short_form(value: float) -> str:
    if not math.isfinite(value):
        return str(value)
    fraction, _, exponent = f"{_decimal(value, 6):.6e}".partition("e")
    return f"{fraction}e{int(exponent) if value else 0:+03}"


def _long_form(value: float, digits: int) -> str:
    if not math.isfinite(value):
        return str(value)
    decimal = _decimal(value, digits)
    plain = -3 <= decimal.adjusted() < digits and not f"{decimal:f}".endswith("0000")
    return f"{decimal:f}" if plain else f"{decimal:E}"


def to_float(value: Array) -> float:
    """A one-element array as a Python float. A NaN keeps its payload, which a conversion would change."""
    with np.errstate(all="ignore"):
        wide = value.astype(np.float64)
    if math.isnan(wide.item()) and value.itemsize < 8:
        fraction_bits = _fraction_bits(value.dtype)
        bits = bits_of(value).item()
        sign, payload = bits >> (8 * value.itemsize - 1), bits % (1 << fraction_bits)
        bits_of(wide)[:] = (sign << 11 | 0x7FF) << _F64_FRACTION_BITS | payload << (_F64_FRACTION_BITS - fraction_bits)
    return float(wide.item())


def from_float(value: float, element: Attribute) -> Array:
    """The inverse of `to_float`."""
    narrow = rounded([value], dtype_of(element))
    if math.isnan(value) and narrow.itemsize < 8:
        fraction_bits = _fraction_bits(narrow.dtype)
        payload = bits_of(np.array(value)).item() % (1 << _F64_FRACTION_BITS) >> (_F64_FRACTION_BITS - fraction_bits)
        kept = (bits_of(narrow) >> fraction_bits << fraction_bits | payload).view(narrow.dtype)
        return kept if math.isnan(to_float(kept)) else narrow
    return narrow


def _fraction_bits(dtype: np.dtype[Any]) -> int:
    """Doubling a number adds one to its exponent, which stands just above the fraction."""
    one, two = bits_of(np.array([1, 2], dtype)).tolist()
    return int(two - one).bit_length() - 1
