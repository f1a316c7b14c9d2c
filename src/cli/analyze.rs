//! `gpuc analyze`.

use super::Failure;

#[derive(clap::Args)]
pub(super) struct Arguments {}

pub(super) fn run(_: &Arguments) -> Result<(), Failure> {
    Err(Failure::Usage("`analyze` is not available in this build".into()))
}
