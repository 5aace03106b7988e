"""How many faults `check` catches: `make mutants`."""
