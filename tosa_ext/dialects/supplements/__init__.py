"""What real files use and xDSL's dialects lack or read otherwise than MLIR. Each module lists its ops in `OPS`."""
