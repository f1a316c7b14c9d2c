//! The IR as a control-flow graph.
