//! `gpuc INPUT -o OUT`, and batches.

use super::target::TargetArguments;
use super::{Failure, files, memory, outputs, tell};
use clap::ValueEnum;
use gpuc::{Compiler, Emit, KernelStatistics, Options, Output, ScalarAllocator};
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// A shorter batch is over before a progress bar could be read.
const LONG_BATCH: usize = 50;
/// A larger `--jobs` is taken as this.
const MOST_THREADS: usize = 256;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// `.ir`, `.ll` or `.bc` files, or `-` for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The file to write, or `-` for standard output [default: named after the input, beside it]
    #[arg(short, long, value_name = "OUT", conflicts_with = "out_dir")]
    output: Option<PathBuf>,
    /// Write a file for each input here, named after it
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArguments,
    /// What to write [default: obj]
    #[arg(long, alias = "filetype", value_name = "KIND")]
    emit: Option<Kind>,
    /// Which multiplications may be fused with an addition: fast (any), on (those that the input allows) or off
    #[arg(long, value_name = "MODE", default_value = "on")]
    fp_contract: gpuc::FpContract,
    /// The LDS that each launch will add. It only guides the choice of occupancy
    #[arg(long, value_name = "BYTES", default_value = "0")]
    dynamic_lds: u32,
    /// The version of the code object, for an input that names none [default: 5]
    #[arg(long, value_name = "VERSION", value_parser = clap::value_parser!(u32).range(5..=6))]
    amdhsa_code_object_version: Option<u32>,
    #[command(flatten)]
    settled: super::llc::Settled,
    /// Check the result of every stage
    #[arg(long, alias = "verify-machineinstrs")]
    verify: bool,
    /// Write each kernel's size, registers and stage times as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Compile files and kernels on this many threads
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Which allocator gives out the scalar registers
    #[arg(long, value_name = "NAME", default_value = "own")]
    scalar_allocator: Allocator,
    /// 0 leaves out the optimiser; the other levels are the same
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["0", "1", "2", "3"])]
    level: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Obj,
    Hsaco,
    Asm,
    Ir,
    Ll,
    Prepared,
    Optimized,
    Legal,
    Structured,
    Masked,
    Mir,
    Scheduled,
    Allocated,
}

#[derive(Clone, Copy, ValueEnum)]
enum Allocator {
    Own,
    Regalloc2,
}

impl Kind {
    fn emit_and_extension(self) -> (Emit, &'static str) {
        match self {
            Self::Obj => (Emit::Object, "o"),
            Self::Hsaco => (Emit::Hsaco, "hsaco"),
            Self::Asm => (Emit::Assembly, "s"),
            Self::Ir => (Emit::Ir, "ir"),
            Self::Ll => (Emit::Llvm, "ll"),
            Self::Structured => (Emit::Structured, "structured"),
            Self::Masked => (Emit::Masked, "masked"),
            Self::Mir => (Emit::Mir, "mir"),
            Self::Prepared => (Emit::Prepared, "prepared"),
            Self::Optimized => (Emit::Optimized, "optimized"),
            Self::Legal => (Emit::Legal, "legal"),
            Self::Scheduled => (Emit::Scheduled, "scheduled"),
            Self::Allocated => (Emit::Allocated, "allocated"),
        }
    }
}

impl Arguments {
    fn options(&self) -> Result<Options, Failure> {
        let scalar_allocator = match self.scalar_allocator {
            Allocator::Own => ScalarAllocator::Own,
            Allocator::Regalloc2 => ScalarAllocator::Regalloc2,
        };
        let options = self
            .target
            .options()?
            .verify(self.verify || cfg!(debug_assertions))
            .scalar_allocator(scalar_allocator)
            .fp_contract(self.fp_contract)
            .dynamic_lds(self.dynamic_lds)
            .optimize(self.level.as_deref() != Some("0"))
            .parallel(self.jobs.get() > 1);
        Ok(match self.amdhsa_code_object_version {
            Some(version) => options.code_object_version(version),
            None => options,
        })
    }
}

#[derive(Serialize)]
struct Statistics<'a> {
    kernels: Vec<KernelEntry<'a>>,
}

#[derive(Serialize)]
struct KernelEntry<'a> {
    input: String,
    #[serde(flatten)]
    kernel: &'a KernelStatistics,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let (emit, extension) = arguments.emit.unwrap_or(Kind::Obj).emit_and_extension();
    let compiler = Compiler::new(arguments.options()?.emit(emit));
    let usage = |message: &str| Err(Failure::Usage(message.into()));
    match (&arguments.out_dir, &arguments.output, &arguments.inputs[..]) {
        (Some(folder), _, _) => compile_batch(arguments, &compiler, folder, extension),
        (None, Some(output), [input]) => compile_one(arguments, &compiler, emit, input, output),
        (None, None, [input]) if files::is_standard(input) => compile_one(arguments, &compiler, emit, input, input),
        (None, None, [_]) if matches!(emit, Emit::Ir | Emit::Llvm) => {
            usage("name the output with -o: one named after the input could replace a source file")
        }
        (None, None, [input]) => compile_one(arguments, &compiler, emit, input, &input.with_extension(extension)),
        (None, _, _) => usage("several inputs need --out-dir, and no -o"),
    }
}

fn compile_one(
    arguments: &Arguments,
    compiler: &Compiler,
    emit: Emit,
    input: &Path,
    path: &Path,
) -> Result<(), Failure> {
    if matches!(emit, Emit::Object | Emit::Hsaco) && files::is_standard(path) && std::io::stdout().is_terminal() {
        return Err(Failure::Usage("an object is binary; redirect it, name a file with -o, or use --emit asm".into()));
    }
    check_outputs(arguments, &[path.into()])?;
    memory::expect_one_compilation();
    let output = on_threads(arguments.jobs, || compile(compiler, input, None))??;
    let staged = outputs::stage(path, &output.bytes)?;
    let Some(stats) = &arguments.stats else { return outputs::commit([staged]) };
    let json = statistics([(input, &output.kernels[..])]);
    outputs::commit([staged, outputs::stage(stats, json.as_bytes())?])
}

fn compile_batch(arguments: &Arguments, compiler: &Compiler, folder: &Path, extension: &str) -> Result<(), Failure> {
    let inputs = &arguments.inputs;
    let name = |input: &PathBuf| {
        if files::is_standard(input) { "stdin".into() } else { input.file_name().unwrap_or_default().to_owned() }
    };
    let paths: Vec<PathBuf> = inputs.iter().map(|input| folder.join(name(input)).with_extension(extension)).collect();
    check_outputs(arguments, &paths)?;
    outputs::create_folder(folder)?;
    if let Some(stats) = &arguments.stats {
        // It is written last, when it would be too late to fail.
        outputs::stage(stats, &[])?;
    }

    let progress =
        if inputs.len() >= LONG_BATCH { ProgressBar::new(inputs.len() as u64) } else { ProgressBar::hidden() };
    let job = |index: usize| {
        let (input, path) = (&inputs[index], &paths[index]);
        let result = compile(compiler, input, Some(&progress))
            .and_then(|output| outputs::write(path, &output.bytes).map(|()| output.kernels));
        progress.inc(1);
        match result {
            Ok(kernels) => Ok(Some(kernels)),
            Err(usage @ Failure::Usage(_)) => Err(usage),
            Err(failure) => {
                progress.suspend(|| failure.print());
                Ok(None)
            }
        }
    };
    let results: Result<Vec<_>, Failure> = on_threads(arguments.jobs, || match arguments.jobs.get() {
        1 => (0..inputs.len()).map(job).collect(),
        _ => largest_first(inputs, job),
    })?;
    progress.finish_and_clear();
    let results = results?;
    if let Some(stats) = &arguments.stats
        && results.iter().any(Option::is_some)
    {
        let compiled = inputs.iter().zip(&results).filter_map(|(input, kernels)| Some((&**input, kernels.as_deref()?)));
        outputs::write(stats, statistics(compiled).as_bytes())?;
    }
    match results.iter().filter(|kernels| kernels.is_none()).count() {
        0 => Ok(()),
        failed => Err(Failure::Rejected(format!("{failed} of {} inputs failed", inputs.len()))),
    }
}

/// Runs `job` on the index of each input, in parallel. No thread is left alone with a large file at the end.
fn largest_first<T: Send>(
    inputs: &[PathBuf],
    job: impl Fn(usize) -> Result<T, Failure> + Sync,
) -> Result<Vec<T>, Failure> {
    let mut order: Vec<_> = (0..inputs.len()).collect();
    order.sort_by_cached_key(|&index| Reverse(inputs[index].metadata().map_or(0, |metadata| metadata.len())));
    let results = order.into_iter().par_bridge().map(|index| Ok((index, job(index)?)));
    Ok(results.collect::<Result<BTreeMap<_, _>, Failure>>()?.into_values().collect())
}

fn on_threads<T: Send>(jobs: NonZeroUsize, work: impl FnOnce() -> T + Send) -> Result<T, Failure> {
    if jobs.get() == 1 {
        return Ok(work());
    }
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.get().min(MOST_THREADS)).build();
    Ok(pool.map_err(|error| Failure::Rejected(format!("cannot start {jobs} threads: {error}")))?.install(work))
}

/// A single file has no bar: making even a hidden one takes longer than a small kernel does.
fn compile(compiler: &Compiler, input: &Path, progress: Option<&ProgressBar>) -> Result<Output, Failure> {
    let result = compiler.compile_text(files::read(input)?);
    let is_quiet = result.as_ref().is_ok_and(|output| output.warnings.is_empty());
    let report = || {
        let output = result.map_err(|error| Failure::report(&error, input))?;
        output.warnings.iter().for_each(|warning| tell(&warning.render(&files::name(input), true)));
        Ok(output)
    };
    match progress.filter(|_| !is_quiet) {
        Some(progress) => progress.suspend(report),
        None => report(),
    }
}

/// `paths` has an output for each input.
fn check_outputs(arguments: &Arguments, paths: &[PathBuf]) -> Result<(), Failure> {
    let (inputs, stats) = (arguments.inputs.iter().map(PathBuf::as_path), arguments.stats.as_deref());
    let compiled =
        inputs.clone().zip(paths).map(|(input, path)| (&**path, format!("the output of {}", files::name(input))));
    let libraries = arguments.target.libraries();
    outputs::check_distinct(
        inputs.chain(libraries),
        compiled.chain(stats.map(|path| (path, "the statistics".into()))),
    )?;
    // Whoever takes `--stats` for a switch gives it the first input.
    match stats.filter(|path| holds_source(path)) {
        Some(path) => Err(Failure::Usage(format!(
            "{} would be overwritten by the statistics; --stats takes the name of a JSON file",
            path.display()
        ))),
        None => Ok(()),
    }
}

fn holds_source(path: &Path) -> bool {
    let has_extension = path.extension().is_some_and(|found| found == "ir" || found == "ll" || found == "bc");
    let reads = || files::read(path).is_ok_and(|text| !text.trim_ascii().is_empty() && gpuc::read(&text).is_ok());
    !files::is_standard(path) && path.is_file() && (has_extension || reads())
}

fn statistics<'a>(inputs: impl IntoIterator<Item = (&'a Path, &'a [KernelStatistics])>) -> String {
    let entries = |(input, kernels): (&'a Path, &'a [KernelStatistics])| {
        kernels.iter().map(move |kernel| KernelEntry { input: files::name(input), kernel })
    };
    let statistics = Statistics { kernels: inputs.into_iter().flat_map(entries).collect() };
    serde_json::to_string_pretty(&statistics).expect("statistics are plain data") + "\n"
}
