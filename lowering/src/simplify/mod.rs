//! Folds constants and removes repeated and dead code.
