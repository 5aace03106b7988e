"""Remembering what follows from an attribute, which never changes. Hashing one takes longer than most answers do."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

ArgumentT = TypeVar("ArgumentT")
AnswerT = TypeVar("AnswerT")

_MOST_ANSWERS = 2**14


def cached_by_identity(function: Callable[[ArgumentT], AnswerT]) -> Callable[[ArgumentT], AnswerT]:
    """A decorator. Each entry keeps its argument alive, so that no other object can take its `id`."""
    answers: dict[int, tuple[AnswerT, ArgumentT]] = {}

    @wraps(function)
    def cached(argument: ArgumentT) -> AnswerT:
        known = answers.get(id(argument))
        if known is None:
            if len(answers) >= _MOST_ANSWERS:
                answers.clear()
            known = answers[id(argument)] = function(argument), argument
        return known[0]

    return cached
