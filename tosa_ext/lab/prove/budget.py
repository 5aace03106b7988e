"""The time that a proof may take. It is processor time, so that a busy machine reaches the same verdicts."""

import time

from tosa_ext.lab.prove.verdict import Undecided


class OutOfTime(Undecided):
    def __init__(self) -> None:
        super().__init__("the time ran out; use smaller shapes or fewer ops, or raise --timeout")


class Budget:
    def __init__(self, seconds: float) -> None:
        self.refill(seconds)

    def left(self) -> float:
        return self._deadline - time.process_time()

    def check(self) -> None:
        if self.left() <= 0:
            raise OutOfTime

    def refill(self, seconds: float) -> None:
        self._deadline = time.process_time() + seconds

    def part(self, share: float) -> "Budget":
        """A share of what is left."""
        return Budget(share * self.left())
