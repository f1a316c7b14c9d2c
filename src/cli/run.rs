//! `gpuc run`.

mod argument;

use std::path::{Path, PathBuf};

use gpuc_emulator::{Argument, CodeObject, Launch};

use self::argument::{Mapping, Spec, parse_dimensions};
use super::{Failure, files};

const EXAMPLE: &str = "\
Example:
  gpuc run saxpy.o --kernel saxpy --grid 4 --block 64 --out-dir result \\
      --arg f32=2.5 --arg buffer=x.bin --arg buffer=y.bin --arg i32=256";

#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub(super) struct Arguments {
    /// A code object, relocatable or linked
    object: PathBuf,
    /// The kernel to run
    #[arg(long, value_name = "NAME")]
    kernel: String,
    /// Workgroups in each dimension
    #[arg(long, value_name = "X[,Y,Z]", value_parser = parse_dimensions)]
    grid: [u32; 3],
    /// Threads of a workgroup in each dimension
    #[arg(long, value_name = "X[,Y,Z]", value_parser = parse_dimensions)]
    block: [u32; 3],
    /// The next argument: a scalar (i32=5, u8=0xff, f32=1.5), bytes=FILE, buffer=FILE or local=BYTES
    #[arg(long = "arg", value_name = "SPEC")]
    arguments: Vec<Spec>,
    /// Where buffer K is written, as argK.bin
    #[arg(long, value_name = "DIR")]
    out_dir: PathBuf,
    /// LDS to add to the kernel's own
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    dynamic_lds: u32,
    /// Memory that pointers in buffers point to. It is written to DIR/map-ADDRESS.bin
    #[arg(long = "map", value_name = "ADDRESS=FILE")]
    mappings: Vec<Mapping>,
    /// Unless 0, varies the order of the waves and the last bit of approximate results
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Stops after so many instructions, over all waves
    #[arg(long, value_name = "N", default_value_t = Launch::DEFAULT_STEP_LIMIT)]
    max_steps: u64,
    /// Lets the kernel store undefined bits to global memory, as one that stores `undef` does
    #[arg(long)]
    allow_undefined_stores: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let rejected = |error| Failure::Rejected(format!("{}: {error}", files::name(&arguments.object)));
    let object = CodeObject::load(&files::read_data(&arguments.object)?).map_err(rejected)?;
    let outcome = object.run(&arguments.kernel, arguments.launch()?).map_err(rejected)?;
    files::create_folder(&arguments.out_dir)?;
    for (index, argument) in outcome.arguments.iter().enumerate() {
        if let Argument::Buffer(bytes) = argument {
            files::write(&arguments.out_dir.join(format!("arg{index}.bin")), bytes)?;
        }
    }
    for (address, bytes) in &outcome.mapped {
        files::write(&arguments.out_dir.join(format!("map-{address:#x}.bin")), bytes)?;
    }
    files::write(Path::new("-"), format!("{}\n", outcome.statistics).as_bytes())
}

impl Arguments {
    fn launch(&self) -> Result<Launch, Failure> {
        let values = self.arguments.iter().map(Spec::load).collect::<Result<_, _>>()?;
        let mut launch = Launch::new(self.grid, self.block, values);
        launch.mapped = self.mappings.iter().map(Mapping::load).collect::<Result<_, _>>()?;
        launch.dynamic_lds = self.dynamic_lds;
        launch.seed = self.seed;
        launch.step_limit = self.max_steps;
        launch.allow_undefined_stores = self.allow_undefined_stores;
        Ok(launch)
    }
}
