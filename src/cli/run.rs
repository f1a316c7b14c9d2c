//! `gpuc run`.

mod argument;

use std::path::{Path, PathBuf};

use gpuc_emulator::{CodeObject, Error, InstructionCost, Launch, Printed};

use self::argument::{Mapping, Spec, parse_dimensions};
use super::{Failure, files, outputs};

const EXAMPLE: &str = "\
Example:
  gpuc run saxpy.o --kernel saxpy --grid 4 --block 64 --out-dir result \\
      --arg i32=256 --arg f32=2.5 --arg buffer=x.bin --arg buffer=y.bin";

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
    /// Stops where two workgroups touch a byte of global memory, one changes it, and no atomic orders them
    #[arg(long)]
    check_workgroup_races: bool,
    /// Stops at the rules that llc's objects break too, which are otherwise warnings
    #[arg(long)]
    strict: bool,
    /// Lists each instruction that ran, with its cycles and stalls, before the statistics
    #[arg(long)]
    profile: bool,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let rejected = |error| Failure::Rejected(format!("{}: {error}", files::name(&arguments.object)));
    let results = arguments.results();
    let named = results.iter().map(|(path, content)| (path.as_path(), content.clone()));
    outputs::check_distinct(arguments.inputs(), named)?;
    let object = CodeObject::load(&files::read_data(&arguments.object)?).map_err(rejected)?;
    let object = if arguments.strict { object.strict() } else { object };
    let result = object.run(&arguments.kernel, arguments.launch()?);
    match &result {
        Ok(outcome) => print(&outcome.printed)?,
        Err(Error::Fault(fault)) => print(&fault.printed)?,
        Err(_) => {}
    }
    let outcome = result.map_err(rejected)?;
    for finding in &outcome.findings {
        super::tell(&format!("warning: {}: {finding}", files::name(&arguments.object)));
    }
    outputs::create_folder(&arguments.out_dir)?;
    let heading = arguments.profile.then(|| InstructionCost::HEADING.to_owned());
    let lines = heading.into_iter().chain(outcome.profile.iter().map(ToString::to_string));
    let statistics: String = lines.chain([outcome.statistics.to_string()]).map(|line| line + "\n").collect();
    let buffers = (0..outcome.arguments.len()).filter_map(|index| outcome.buffer(index));
    let contents = buffers.chain(outcome.mapped.iter().map(|(_, bytes)| &bytes[..])).chain([statistics.as_bytes()]);
    let staged = results.iter().zip(contents).map(|((path, _), bytes)| outputs::stage(path, bytes));
    outputs::commit(staged.collect::<Result<Vec<_>, _>>()?)
}

fn print(printed: &Printed) -> Result<(), Failure> {
    if !printed.errors.is_empty() {
        super::tell(String::from_utf8_lossy(&printed.errors).trim_end_matches('\n'));
    }
    outputs::write(Path::new("-"), &printed.output)
}

impl Arguments {
    fn inputs(&self) -> impl Iterator<Item = &Path> {
        let mapped = self.mappings.iter().map(|mapping| mapping.path.as_path());
        self.arguments.iter().filter_map(Spec::path).chain(mapped).chain([self.object.as_path()])
    }

    /// Where the buffers, the mapped memory and the statistics go, in that order, and what messages call them.
    fn results(&self) -> Vec<(PathBuf, String)> {
        let buffers = self.arguments.iter().enumerate().filter(|(_, spec)| matches!(spec, Spec::Buffer(_)));
        let buffers = buffers.map(|(index, _)| (format!("arg{index}.bin"), format!("argument {index}")));
        let mapped = self
            .mappings
            .iter()
            .map(|Mapping { address, .. }| (format!("map-{address:#x}.bin"), format!("the memory at {address:#x}")));
        let files = buffers.chain(mapped).map(|(name, content)| (self.out_dir.join(name), content));
        files.chain([("-".into(), "the statistics".into())]).collect()
    }

    fn launch(&self) -> Result<Launch, Failure> {
        let values = self.arguments.iter().map(Spec::load).collect::<Result<_, _>>()?;
        let mut launch = Launch::new(self.grid, self.block, values);
        launch.mapped = self.mappings.iter().map(Mapping::load).collect::<Result<_, _>>()?;
        launch.dynamic_lds = self.dynamic_lds;
        launch.seed = self.seed;
        launch.profile = self.profile;
        launch.step_limit = self.max_steps;
        launch.allow_undefined_stores = self.allow_undefined_stores;
        launch.check_workgroup_races = self.check_workgroup_races;
        Ok(launch)
    }
}
