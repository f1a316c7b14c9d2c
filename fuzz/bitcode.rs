//! The reader of bitcode, for an input and for a library.

#![no_main]

use gpuc_frontend::{Input, Library};

const CALLER: &str = "declare void @f()\ndefine amdgpu_kernel void @k() { call void @f() ret void }";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = Input::Bitcode(bytes);
    let _ = input.read_all(&[]);
    let _ = Input::Text(CALLER.into()).read(&[Library { name: String::new(), bytes: bytes.into() }]);
    if let Ok(module) = input.read(&[]) {
        gpuc_frontend::print_ll(&module);
        gpuc_frontend::print(&module);
    }
});
