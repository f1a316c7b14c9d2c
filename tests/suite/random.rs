//! Random kernels agree between the interpreter and the emulator.
