//! What `gpuc explain` reports: why each divergent branch is divergent, and what the compiler made of it.
