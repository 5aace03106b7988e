"""An op that is defined by a subgraph of other ops."""
