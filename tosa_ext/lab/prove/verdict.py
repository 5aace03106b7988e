"""The three ways in which a proof attempt ends."""

from enum import StrEnum


class Verdict(StrEnum):
    PROVED = "proved"
    REFUTED = "refuted"
    UNDECIDED = "undecided"


class Undecided(BaseException):
    """The attempt cannot go on, for the reason given. It is not an `Exception`, so a user's kernel cannot catch it."""
