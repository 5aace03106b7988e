"""What a proof is to cover, and how long it may take."""

from collections.abc import Sequence
from dataclasses import dataclass

from tosa_ext.errors import require


@dataclass(frozen=True)
class ProofSettings:
    reals: bool = False
    """Whether floats stand for real numbers."""
    sizes: Sequence[int] | None = None
    """The sizes that each dynamic dimension takes in turn."""
    timeout: float = 10
    """Seconds of processor time, for each function at each choice of sizes. Pieces that are proved do not count."""
    iterations: int = 8
    """How often a loop is followed whose count depends on the inputs."""
    calls: int = 4
    """How many calls in a row are followed if there is state."""

    def __post_init__(self) -> None:
        timely = isinstance(self.timeout, int | float) and 0 < self.timeout <= 1e6
        require(timely, "--timeout must be above 0, and at most 1000000")
        for name, least in ("iterations", 0), ("calls", 1):
            count = getattr(self, name)
            require(isinstance(count, int) and least <= count <= 10**6, f"--{name} must be from {least} to 1000000")
        if (sizes := self.sizes) is not None:
            listed = isinstance(sizes, range | list | tuple) and sizes and not sizes[1000:]
            whole = listed and all(isinstance(size, int) and 0 <= size < 2**31 for size in sizes)
            require(whole, "--sizes must be from 1 to 1000 whole numbers below 2**31")
