//! `gpuc analyze` beside `opt`.
