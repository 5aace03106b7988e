"""Which source pixels a resize reads along one axis, and how legal TOSA can read the same ones."""
