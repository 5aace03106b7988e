"""Seeded mutations of valid files. Each takes the data, all the seeds, and a `random.Random`."""

import re

NUMBERS = [0, 1, -1, 2, 3, 4, 5, 7, 8, 16, 48, 64, 127, 128, 255, 256, 2048, 16384, 65536, 10**6]
NUMBERS += [sign * (2**bits + step) for bits in (31, 32, 63, 64) for step in (-1, 0) for sign in (1, -1)]
ODD_WORDS = [b"?", b"*", b"none", b"index", b"i0", b"i1", b"ui8", b"i48", b"f64", b"f80", b"bf16", b"true", b"unit"]
ODD_WORDS += [b"1.0e400", b"0x7FC00000", b'""', b'"\\FF"', b"[]", b"{}", b"\xff", b"\x00", b"\r", "é".encode()]

_WORD = re.compile(rb"(?:[%@#!^]|(?!x))[a-zA-Z_][\w.]*|%\d+")
_NUMBER = re.compile(rb"(?<![a-wyzA-Z_%\d])-?\d+")
_GROUP = re.compile(rb"[\w!#.]*<[^<>]*>(?: : tensor<[^<>]*>)?|\{[^{}]*\}|\([^()]*\)|\[[^\[\]]*\]")
_ITEM = re.compile(rb"\d+x|, [^,<>(){}\[\]:]+|[^\n]*\n")


def _span(data, random):
    start = random.randrange(len(data) + 1)
    return start, min(len(data), start + random.choice((1, 1, 2, 4, 8, 64)))


def change_byte(data, seeds, random):
    start = random.randrange(len(data) + 1)
    return data[:start] + random.randbytes(1) + data[start + 1 :]


def write_integer(data, seeds, random):
    size, start = random.choice((1, 2, 4, 8)), random.randrange(len(data) + 1)
    start -= start % size
    return data[:start] + (random.choice(NUMBERS) % 256**size).to_bytes(size, "little") + data[start + size :]


def repeat_or_drop_span(data, seeds, random):
    start, end = _span(data, random)
    return data[:start] + data[start:end] * random.choice((0, 0, 2, 300)) + data[end:]


def splice(data, seeds, random):
    other = random.choice(seeds)
    (start, end), (first, last) = _span(data, random), _span(other, random)
    return data[:start] + other[first:last] + data[end:]


def truncate(data, seeds, random):
    return data[: random.randrange(len(data) + 1)]


def _replace(pattern, data, random, make):
    """Replace one match or, so that the types of a value's uses still agree, all that are spelled the same."""
    matches = list(pattern.finditer(data))
    if not matches:
        return data
    chosen = random.choice(matches)
    new = make(chosen[0])
    if random.random() < 0.5:
        return data[: chosen.start()] + new + data[chosen.end() :]
    return pattern.sub(lambda match: new if match[0] == chosen[0] else match[0], data)


def _borrow(pattern, old, seeds, random):
    """A match from another seed, by preference one that starts as `old` does."""
    found = pattern.findall(random.choice(seeds))
    alike = [each for each in found if each[:1] == old[:1]]
    return random.choice(ODD_WORDS if not found or random.random() < 0.15 else alike or found)


def change_number(data, seeds, random):
    return _replace(_NUMBER, data, random, lambda _: str(random.choice([*NUMBERS, "?"])).encode())


def change_word(data, seeds, random):
    return _replace(_WORD, data, random, lambda old: _borrow(_WORD, old, random.choice(([data], seeds)), random))


def change_group(data, seeds, random):
    return _replace(_GROUP, data, random, lambda old: _borrow(_GROUP, old, seeds, random))


def repeat_or_drop_item(data, seeds, random):
    return _replace(_ITEM, data, random, lambda old: old * random.choice((0, 2)))


BINARY = [change_byte, write_integer, repeat_or_drop_span, splice, truncate]
TEXT = BINARY + 4 * [change_number, change_word, change_group, repeat_or_drop_item]
"""Mostly mutations that keep the syntax, and so reach what lies behind the parser."""


def mutate(seeds, mutations, random):
    data = random.choice(seeds)
    for _ in range(random.choice((1, 1, 1, 2, 3))):
        data = random.choice(mutations)(data, seeds, random)
    return data
