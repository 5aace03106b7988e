"""Explaining a resize: which pixels each mode picks, what it lowers to, and why."""
