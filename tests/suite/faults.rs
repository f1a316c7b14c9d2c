//! The kinds of fault that GPU back ends ship.
