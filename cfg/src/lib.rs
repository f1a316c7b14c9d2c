//! Dominators, post-dominators, cycles and uniformity for any control-flow graph.
