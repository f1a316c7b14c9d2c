//! Golden assembly and stage dumps.
