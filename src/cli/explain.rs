//! `gpuc explain`.

use super::target::TargetArguments;
use super::{Failure, files, outputs};
use anstream::{AutoStream, ColorChoice};
use gpuc::Compiler;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
Examples:
  gpuc explain kernel.ir
  gpuc explain kernel.ll -o report.html --mcpu gfx1100";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// An `.ir`, `.ll` or `.bc` file, or `-` for standard input
    input: PathBuf,
    /// Compile the kernels, and write an HTML page that also shows their graphs, code and registers
    #[arg(short, long, value_name = "REPORT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArguments,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let Arguments { input, output, target } = arguments;
    let (compiler, name) = (Compiler::new(target.options()?), files::name(input));
    let report = |error| Failure::report(&error, input);
    let path = output.as_deref().unwrap_or(Path::new("-"));
    outputs::check_distinct(target.libraries().chain([input.as_path()]), [(path, "its own report".into())])?;
    let text = if output.is_some() {
        compiler.report(files::read(input)?, &name).map_err(report)?
    } else {
        let coloured = AutoStream::choice(&std::io::stdout()) != ColorChoice::Never;
        compiler.explain(files::read(input)?).map_err(report)?.render(&name, coloured)
    };
    outputs::write(path, text.as_bytes())
}
