"""The recipes that every lowering to TOSA shares."""
