//! `gpuc explain` and the warnings.
