//! Small programs, built with the encoder, that show what the emulator computes and what it refuses.

mod assemble;
mod findings;
mod hazards;
mod loading;
mod memory;
mod modes;
mod timing;
mod undefined;
mod values;
mod waits;
