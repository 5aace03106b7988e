"""Making TOSA programs, and checking a pipeline or a tool on them."""
