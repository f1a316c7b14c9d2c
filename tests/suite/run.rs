//! `gpuc run`.
