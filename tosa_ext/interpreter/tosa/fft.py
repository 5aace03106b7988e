"""FFT2D and RFFT2D, computed in f64."""

from typing import Any

import numpy as np

from tosa_ext.dialects import tosa
from tosa_ext.interpreter.tosa.base import check_scratch, typed_kernel
from tosa_ext.kernels import Array


@typed_kernel(tosa.FFT2dOp)
def fft2d(op: tosa.FFT2dOp, real: Array, imag: Array) -> tuple[Array, Array]:
    check_scratch(real.size, np.complex128)
    signal = real.astype(np.complex128)
    signal.imag = imag
    return _parts(np.fft.ifft2(signal, norm="forward") if op.inverse else np.fft.fft2(signal), signal, real.dtype)


@typed_kernel(tosa.RFFT2dOp)
def rfft2d(op: tosa.RFFT2dOp, real: Array) -> tuple[Array, Array]:
    check_scratch(real.size, np.complex128)
    return _parts(np.fft.rfft2(real.astype(np.float64)), real, real.dtype)


def _parts(spectrum: Array, signal: Array, dtype: np.dtype[Any]) -> tuple[Array, Array]:
    # With an infinity or a NaN in a signal, the spec asks only for NaN wherever its direct sum has one. A fast
    # transform skips products by zero, and would miss some.
    spectrum[~np.isfinite(signal).all((1, 2))] = complex(np.nan, np.nan)
    return spectrum.real.astype(dtype), spectrum.imag.astype(dtype)
