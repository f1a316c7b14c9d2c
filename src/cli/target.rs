//! The flags that say what to compile for and what to link, which compiling, `analyze` and `explain` share.

use super::{Failure, files};
use gpuc::Options;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(super) struct TargetArguments {
    /// The processor or target id, such as gfx1100 or gfx942:xnack- [default: the input's, else gfx942]
    #[arg(long, value_name = "PROCESSOR")]
    mcpu: Option<String>,
    /// Modes of the processor, such as +wavefrontsize64,+cumode
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// LLVM IR, as text or bitcode, from which to take what the input uses and does not define
    #[arg(long = "link", value_name = "FILE")]
    libraries: Vec<PathBuf>,
    #[arg(long, hide = true, value_parser = parse_triple)]
    mtriple: Option<()>,
}

fn parse_triple(triple: &str) -> Result<(), String> {
    match triple.split('-').collect::<Vec<_>>()[..] {
        ["amdgcn"] | ["amdgcn", _, "amdhsa", ..] => Ok(()),
        _ => Err("the only triple is amdgcn-amd-amdhsa".into()),
    }
}

impl TargetArguments {
    pub(super) fn libraries(&self) -> impl Iterator<Item = &Path> {
        self.libraries.iter().map(PathBuf::as_path)
    }

    pub(super) fn options(&self) -> Result<Options, Failure> {
        let mut options = Options::new().attributes(self.mattr.join(","));
        if let Some(processor) = &self.mcpu {
            options = options.processor(processor);
        }
        for path in &self.libraries {
            options = options.link(files::name(path), files::read(path)?);
        }
        Ok(options)
    }
}
