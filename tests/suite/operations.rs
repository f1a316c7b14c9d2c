//! Each operation at each type, on edge values.
