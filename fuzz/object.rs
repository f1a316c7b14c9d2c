//! The emulator's loader of code objects.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = gpuc_emulator::CodeObject::load(bytes);
});
