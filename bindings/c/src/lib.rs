//! The C interface of gpuc. `include/gpuc.h` documents it.
//!
//! No panic reaches C: the compiler turns one into an error, and nothing here can panic.

#![allow(clippy::missing_safety_doc, reason = "the header says what each pointer must be")]

use gpuc::{Compiler, Emit, ErrorKind, Options};
use std::ffi::{CStr, CString, c_char, c_int};
use std::fs::File;
use std::io::Read;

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

fn with_option(options: Options, option: &str) -> Result<Options, String> {
    match option.split_once('=') {
        Some(("--fp-contract", mode)) => Ok(options.fp_contract(mode.parse()?)),
        Some(("--dynamic-lds", bytes)) => {
            Ok(options.dynamic_lds(bytes.parse().map_err(|_| format!("`{bytes}` is no number of bytes"))?))
        }
        Some(("--link", path)) => {
            // One byte too many is enough for the compiler to refuse the file.
            let (mut bytes, most) = (Vec::new(), gpuc::limits::TEXT_BYTES as u64 + 1);
            let read = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
            read.map(|_| options.link(path, bytes)).map_err(|error| format!("cannot read {path}: {error}"))
        }
        None if matches!(option, "-O0" | "-O1" | "-O2" | "-O3") => Ok(options.optimize(option != "-O0")),
        _ => Err(format!("there is no option `{option}`")),
    }
}

fn compile(text: &[u8], options: Result<Options, String>) -> Outcome {
    let options = match options {
        Ok(options) => options,
        Err(message) => return Outcome::new(Status::BadOptions, Vec::new(), &format!("error: {message}")),
    };
    match Compiler::new(options).compile_text(text) {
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
    // SAFETY: the other function asks the same of its caller.
    unsafe { gpuc_compile_with(text, length, processor, attributes, emit, std::ptr::null()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpuc_compile_with(
    text: *const c_char,
    length: usize,
    processor: *const c_char,
    attributes: *const c_char,
    emit: c_int,
    further: *const *const c_char,
) -> Box<Outcome> {
    // SAFETY: the caller gives `length` readable bytes, strings that end with a zero, and a list that ends with null.
    // Each may be null instead.
    let text = (!text.is_null()).then(|| unsafe { std::slice::from_raw_parts(text.cast(), length) });
    let string = |start: *const c_char| {
        (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned())
    };
    let mut further =
        (0..).map_while(|index| if further.is_null() { None } else { string(unsafe { *further.add(index) }) });
    let mut options = Options::new().attributes(string(attributes).unwrap_or_default());
    if let Some(processor) = string(processor) {
        options = options.processor(processor);
    }
    let options = match [Emit::Object, Emit::Hsaco, Emit::Assembly].get(emit as usize) {
        Some(&emit) => further.try_fold(options.emit(emit), |options, option| with_option(options, &option)),
        None => Err("`emit` is no gpuc_emit".into()),
    };
    Box::new(compile(text.unwrap_or_default(), options))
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
