"""From an op's types and attributes to the multipliers, bounds and tables that its arithmetic takes.

The kernels and the lowerings share these, so `check` cannot find a fault here. The tests against the runtime do that.
"""
