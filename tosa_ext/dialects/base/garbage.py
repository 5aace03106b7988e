"""Freeing the weights of modules that have been dropped.

A module is full of reference cycles, so only the garbage collector frees it. The collector counts objects and not
bytes, and would let gigabytes of weights pile up. So the bytes are counted here. Its settings stay as they are.
"""

import gc

_BYTES_PER_COLLECTION = 2**25

_new_bytes = 0


def count_constant(size: int) -> None:
    global _new_bytes
    _new_bytes += size


def collect_if_due() -> None:
    """Call it before making a module. It does nothing in a process that has turned the collector off."""
    global _new_bytes
    if _new_bytes >= _BYTES_PER_COLLECTION and gc.isenabled():
        _new_bytes = 0
        gc.collect()
