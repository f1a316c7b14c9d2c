//! Compiles a kernel, runs it in the emulator, and compares its memory with the interpreter's.

mod config;
mod peer;

pub use config::{Config, Target};
pub use peer::{Llc, merge};

use gpuc_emulator::CodeObject;
use gpuc_frontend::interpreter::{self, Argument, Launch, Outcome};
use gpuc_frontend::ir::{Function, FunctionKind, Intrinsic};
use gpuc_generator::Case;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// What went wrong with a case.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The same for failures of one sort, so that the reducer can keep to it.
    pub kind: String,
    pub detail: String,
}

impl Failure {
    pub fn new(kind: impl fmt::Display, detail: impl fmt::Display) -> Self {
        Self { kind: kind.to_string(), detail: detail.to_string() }
    }

    /// The kind is the start of the message, without the words that have numbers.
    fn from_message(what: &str, message: &str) -> Self {
        let words = message.lines().take(1).flat_map(str::split_whitespace);
        let start: Vec<_> =
            words.filter(|word| !word.contains(|letter: char| letter.is_ascii_digit())).take(24).collect();
        Self::new(format!("{what} ({})", start.join(" ")), message)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.detail)
    }
}

/// A case from the text of a module with one kernel.
pub fn case(text: &str, launch: Launch) -> Case {
    Case { module: gpuc_frontend::read(text).unwrap_or_else(|error| panic!("{error:?} in\n{text}")), launch }
}

pub fn bytes_of<T: Copy, const N: usize>(values: &[T], to_bytes: fn(T) -> [u8; N]) -> Vec<u8> {
    values.iter().flat_map(|&value| to_bytes(value)).collect()
}

pub fn values_of<T, const N: usize>(bytes: &[u8], from_bytes: fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().map(|&chunk| from_bytes(chunk)).collect()
}

pub fn interpret(case: &Case) -> Result<Outcome, Failure> {
    case.interpret().map_err(|error| Failure::new("the interpreter", error))
}

/// For our own objects, which must keep every rule.
pub fn load(object: &[u8]) -> Result<CodeObject, Failure> {
    load_peer(object).map(CodeObject::strict)
}

pub fn load_peer(object: &[u8]) -> Result<CodeObject, Failure> {
    CodeObject::load(object).map_err(|error| Failure::new("the object", error))
}

/// Runs the case's kernel from an object, and gives each argument's buffer, or nothing for other arguments.
pub fn emulate(case: &Case, object: &CodeObject, seed: u64, step_limit: u64) -> Result<Vec<Vec<u8>>, Failure> {
    let arguments = case.launch.arguments.iter().map(|argument| match argument {
        Argument::Bytes(bytes) => gpuc_emulator::Argument::Bytes(bytes.clone()),
        Argument::Buffer(bytes) => gpuc_emulator::Argument::Buffer(bytes.clone()),
        Argument::Local(size) => gpuc_emulator::Argument::Local(*size),
        other => panic!("the emulator takes no {other:?}"),
    });
    let mut launch = gpuc_emulator::Launch::new(case.launch.grid, case.launch.block, arguments.collect());
    (launch.dynamic_lds, launch.mapped) = (case.launch.dynamic_lds, case.launch.mapped.clone());
    (launch.seed, launch.step_limit) = (seed, step_limit);
    let outcome = object.run(&case.kernel().name, launch).map_err(|error| match &error {
        gpuc_emulator::Error::Fault(fault) => Failure::new(first_word(&format!("{:?}", fault.kind)), error),
        _ => Failure::new("the launch", error),
    })?;
    Ok((0..outcome.arguments.len()).map(|index| outcome.buffer(index).unwrap_or_default().to_vec()).collect())
}

fn first_word(text: &str) -> &str {
    text.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or(text)
}

/// Far more instructions than any right code for a run of so many steps needs.
pub fn step_limit(expected: &Outcome) -> u64 {
    100 * expected.steps + 100_000
}

/// Checks that an object leaves every defined bit as the interpreter does.
pub fn check_object(case: &Case, object: &CodeObject, seed: u64) -> Result<(), Failure> {
    let expected = interpret(case)?;
    compare(&expected, emulate(case, object, seed, step_limit(&expected))?)
}

pub fn compare(expected: &Outcome, found: Vec<Vec<u8>>) -> Result<(), Failure> {
    expected.buffers.iter().zip(found).enumerate().try_for_each(|(index, (expected, found))| {
        expected
            .compare(&found)
            .map_err(|mismatch| Failure::new("a wrong value", format!("argument {index}, {mismatch}")))
    })
}

/// Compiles with the verifiers on, and checks the object. `seed` is the emulator's.
pub fn check(case: &Case, config: &Config, seed: u64) -> Result<(), Failure> {
    let result = config.compile(&case.module).and_then(|object| check_object(case, &object, seed));
    result.or_else(|failure| check_stages(case, config).and(Err(failure)))
}

/// Blames the first stage after which the IR means something else, if there is one.
pub fn check_stages(case: &Case, config: &Config) -> Result<(), Failure> {
    let expected = interpret(case)?;
    config.stages(&case.module).iter().try_for_each(|(stage, function)| check_stage(case, &expected, stage, function))
}

/// Checks that what a stage made of the case's kernel gives what is expected of that.
pub fn check_stage(case: &Case, expected: &Outcome, stage: &str, function: &Function) -> Result<(), Failure> {
    // Once a call has its registers, only a machine can run it.
    if function.kind != FunctionKind::Kernel || function.summary().has(Intrinsic::StackTop) {
        return Ok(());
    }
    let mut launch = case.launch.clone();
    launch.step_limit = step_limit(expected);
    let blame = |detail: &dyn fmt::Display| Failure::new(format!("wrong IR after {stage}"), detail);
    gpuc_frontend::verify_function(&case.module, function).map_err(|error| blame(&error))?;
    let found = interpreter::run(&case.module, function, &launch).map_err(|error| blame(&error))?;
    expected.compare(&found).map_err(|mismatch| blame(&mismatch))
}

/// Fails with a list of the failures, if there are any.
pub fn assert_none_fail(failures: Vec<String>) {
    assert!(failures.is_empty(), "these failed:\n{}", failures.join("\n"));
}

/// The value of an environment variable that steers the tests.
pub fn setting<T: FromStr>(name: &str) -> Option<T> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} cannot be {text}")))
}

/// Writes a failing kernel to a file for people to look at, and its assembly beside it.
pub fn save(case: &Case, config: &Config, name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.ir"));
    std::fs::write(&path, gpuc_frontend::print(&case.module)).expect("the kernel can be saved");
    let assembly = config.assembly(&case.module).unwrap_or_else(|failure| failure.to_string().into());
    std::fs::write(path.with_extension("s"), assembly).expect("the assembly can be saved");
    path
}
