"""For tools/reference.py."""

from tosa_ext.transforms.circle_to_tosa import own_patterns

PATTERNS = own_patterns().by_class
