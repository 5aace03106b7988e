"""Deciding whether symbolic conditions hold for all values of their variables."""
