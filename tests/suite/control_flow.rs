//! The masks and branches that each shape of control flow gets.
