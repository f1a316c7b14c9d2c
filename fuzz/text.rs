//! Both readers and the verifier. What they accept must survive printing and reading again.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(gpuc_frontend::Input::Text(text)) = gpuc_frontend::decode(bytes) else { return };
    let _ = gpuc_frontend::read_all(&text);
    if let Ok(module) = gpuc_frontend::read(&text) {
        gpuc_frontend::print_ll(&module);
        let printed = gpuc_frontend::print(&module);
        if let Err(error) = gpuc_frontend::read(&printed) {
            panic!("{error}:\n{printed}");
        }
    }
});
