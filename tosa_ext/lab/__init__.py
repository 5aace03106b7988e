"""The tools that examine programs and rewrites: check, generate, shrink, prove, explain, info and rfc."""
