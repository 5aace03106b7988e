"""Wrappers of the outside tools that give tests their expected values."""
