"""The proposal lab: loading a proposal, and checking, proving and explaining rewrites."""
