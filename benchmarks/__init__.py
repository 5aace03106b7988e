"""The speed and memory targets, each measured beside its peer. docs/performance.md has the method."""

import os

# Before numpy loads its BLAS. Child processes inherit these too.
os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"))
