//! `gpuc analyze`.

use super::target::TargetArguments;
use super::{Failure, files, outputs};
use clap::ValueEnum;
use gpuc::{Compiler, analyze};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  gpuc analyze kernel.ir
  gpuc analyze kernel.ll --format json
  gpuc analyze kernel.ll --format dot --level mir | dot -Tsvg -o kernel.svg";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// An `.ir`, `.ll` or `.bc` file, or `-` for standard input
    input: PathBuf,
    /// How to write the results
    #[arg(long, default_value = "text")]
    format: Format,
    /// What to analyse
    #[arg(long, default_value = "ir")]
    level: Level,
    #[command(flatten)]
    target: TargetArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Tables for people
    Text,
    /// One JSON object, with a list of functions
    Json,
    /// A Graphviz graph, with a cluster for each function and each cycle
    Dot,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    /// Every function, as it is written
    Ir,
    /// The thread CFG of each kernel's MachineIR
    Mir,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let Arguments { input, format, level, target } = arguments;
    outputs::check_distinct(target.libraries().chain([input.as_path()]), [(Path::new("-"), "its analysis".into())])?;
    let format = match format {
        Format::Text => analyze::Format::Text,
        Format::Json => analyze::Format::Json,
        Format::Dot => analyze::Format::Dot,
    };
    let level = match level {
        Level::Ir => analyze::Level::Ir,
        Level::Mir => analyze::Level::Mir,
    };
    let analysis = Compiler::new(target.options()?)
        .analyze(files::read(input)?, level)
        .map_err(|error| Failure::report(&error, input))?;
    // The lists of a deep nest can be far longer than the input, so they are not gathered first.
    let mut out = BufWriter::new(io::stdout().lock());
    match analysis.write(format, &mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::Rejected(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}
