//! AMDGPU instruction tables, with an encoder, a decoder and a printer.
