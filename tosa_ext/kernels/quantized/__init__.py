"""TFLite's arithmetic on quantized tensors, bit for bit as its reference kernels do it."""
