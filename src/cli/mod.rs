//! The command line. Only this module prints, exits or opens files.

mod analyze;
mod compile;
mod explain;
mod files;
mod llc;
mod memory;
mod outputs;
mod paths;
mod run;
mod target;

use clap::{Parser, Subcommand};
use std::io::Write;
use std::process::ExitCode;

const EXAMPLES: &str = "\
Examples:
  gpuc kernel.ir -o kernel.o
  gpuc kernel.ll -o kernel.hsaco --mcpu gfx1100 --emit hsaco
  gpuc kernel.ir -o - --emit asm
  gpuc kernels/*.ll --out-dir objects -j 8
  gpuc explain kernel.ir

llc's spellings work too: -mcpu=, -mtriple=, -march=, -mattr=, -filetype=obj|asm, -fp-contract=, -O0 to -O3,
-relocation-model=, -amdhsa-code-object-version=, -verify-machineinstrs and -x ir.
Exit status: 0, 1 for a rejected input or a fault in `run`, 2 for wrong usage.";

/// Compiles GPU kernels, in gpuc's own IR or in LLVM IR, to AMDGPU code objects.
#[derive(Parser)]
#[command(name = "gpuc", version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true, args_override_self = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compile: compile::Arguments,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Prints dominators, cycles and divergence
    Analyze(analyze::Arguments),
    /// Shows why each divergent branch is divergent
    Explain(explain::Arguments),
    /// Runs a kernel of a code object in the emulator
    Run(run::Arguments),
}

/// Why a command failed.
pub(crate) enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// An input is rejected, a file cannot be read or written, or a kernel faults.
    Rejected(String),
    /// Likewise, and the messages have been printed.
    Reported,
}

impl Failure {
    /// Prints an error of the library, with the line at fault.
    fn report(error: &gpuc::Error, input: &std::path::Path) -> Self {
        if error.kind == gpuc::ErrorKind::Options {
            return Self::Usage(error.message.clone());
        }
        tell(&error.render(&files::name(input), true));
        Self::Reported
    }

    fn print(&self) {
        if let Self::Usage(message) | Self::Rejected(message) = self {
            let style = clap::builder::styling::AnsiColor::Red.on_default().bold();
            tell(&format!("{style}error{style:#}: {message}"));
        }
    }
}

/// Writes a line to standard error, without its colours unless that is a terminal.
fn tell(message: &str) {
    // There is nowhere left to report that standard error is closed.
    let _ = writeln!(anstream::stderr().lock(), "{message}");
}

pub fn main() -> ExitCode {
    let arguments = CommandLine::parse_from(llc::respell(std::env::args_os()));
    let result = match arguments.command {
        None => compile::run(&arguments.compile),
        Some(Command::Analyze(arguments)) => analyze::run(&arguments),
        Some(Command::Explain(arguments)) => explain::run(&arguments),
        Some(Command::Run(arguments)) => run::run(&arguments),
    };
    let Err(failure) = result else { return ExitCode::SUCCESS };
    failure.print();
    ExitCode::from(if matches!(failure, Failure::Usage(_)) { 2 } else { 1 })
}
