//! Brings a kernel into the shape that the later stages take.
