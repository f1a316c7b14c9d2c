//! The C interface of gpuc. `include/gpuc.h` documents it.
//!
//! No panic reaches C: the compiler turns one into an error, and nothing here can panic.

#![allow(clippy::missing_safety_doc, reason = "the header says what each pointer must be")]

use gpuc::{Compiler, Emit, ErrorKind, Options};
use std::ffi::{CStr, CString, c_char, c_int};

/// What messages call the text.
const INPUT_NAME: &str = "<input>";

#[derive(Clone, Copy)]
#[repr(C)]
pub enum Status {
    Ok,
    BadInput,
    BadOptions,
    InternalError,
}

pub struct Outcome {
    status: Status,
    bytes: Vec<u8>,
    message: CString,
}

impl Outcome {
    fn new(status: Status, bytes: Vec<u8>, message: &str) -> Self {
        Self { status, bytes, message: CString::new(message.replace('\0', " ")).unwrap_or_default() }
    }
}

fn compile(text: Option<&[u8]>, processor: Option<String>, attributes: Option<String>, emit: c_int) -> Outcome {
    let Some(&emit) = [Emit::Object, Emit::Hsaco, Emit::Assembly].get(emit as usize) else {
        return Outcome::new(Status::BadOptions, Vec::new(), "error: `emit` is no gpuc_emit");
    };
    let options = Options::new().emit(emit).attributes(attributes.unwrap_or_default());
    match Compiler::new(processor.into_iter().fold(options, Options::processor)).compile_text(text.unwrap_or_default())
    {
        Ok(output) => {
            let warnings: Vec<_> = output.warnings.iter().map(|warning| warning.render(INPUT_NAME, false)).collect();
            Outcome::new(Status::Ok, output.bytes, &warnings.join("\n"))
        }
        Err(error) => {
            let status = match error.kind {
                ErrorKind::Input => Status::BadInput,
                ErrorKind::Options => Status::BadOptions,
                _ => Status::InternalError,
            };
            Outcome::new(status, Vec::new(), &error.render(INPUT_NAME, false))
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpuc_compile(
    text: *const c_char,
    length: usize,
    processor: *const c_char,
    attributes: *const c_char,
    emit: c_int,
) -> Box<Outcome> {
    // SAFETY: the caller gives `length` readable bytes, and strings that end with a zero, or else null.
    let text = (!text.is_null()).then(|| unsafe { std::slice::from_raw_parts(text.cast(), length) });
    let string =
        |start: *const c_char| (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into());
    Box::new(compile(text, string(processor), string(attributes), emit))
}

#[unsafe(no_mangle)]
pub extern "C" fn gpuc_result_status(result: &Outcome) -> Status {
    result.status
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpuc_result_bytes(result: &Outcome, length: *mut usize) -> *const u8 {
    if !length.is_null() {
        // SAFETY: the caller gives a place for the length, which may be uninitialised.
        unsafe { length.write(result.bytes.len()) };
    }
    result.bytes.as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn gpuc_result_message(result: &Outcome) -> *const c_char {
    result.message.as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn gpuc_result_free(_: Option<Box<Outcome>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn gpuc_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
