//! The kinds of fault that GPU back ends ship, a kernel for each, and the reduced kernels that gpuc once got wrong.

use crate::harness::{self, Config, Failure, Llc, Target, bytes_of};
use gpuc_emulator::CodeObject;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_generator::{Case, Shape};
use gpuc_testing::{files, project};
use rayon::prelude::*;
use std::path::Path;

/// From LLVM 22, the two irreducible cycles never end, a 24-bit quotient is one too great, and the sum of a constant
/// over a wave is the constant. It also splits the address of a scalar load into parts that are not aligned. Its division knows no mixed denormal mode, and it merges across a change of the mode.
/// It splits the address of a scalar load into parts that are not aligned.
const WRONG_IN_LLC: &[&str] = &[
    "branch-to-two-entries",
    "irreducible-cycle",
    "division-by-reciprocal",
    "partial-waves",
    "denormal-operands-flushed",
    "denormal-results-flushed",
    "float-mode-changes",
    "scalar-address-parts",
];

/// The cases of `../shared/open-cases` that get an error.
const REFUSED: &[&str] = &["layout-i128-aligned-16"];

/// `k(out, in, 5)` in one workgroup.
fn launch(block: [u32; 3], output_dwords: usize, input: impl Iterator<Item = u32>, target: Target) -> Launch {
    let input = bytes_of(&input.collect::<Vec<_>>(), u32::to_le_bytes);
    let arguments =
        vec![Argument::Buffer(vec![0; 4 * output_dwords]), Argument::Buffer(input), Argument::Bytes(vec![5, 0, 0, 0])];
    let mut launch = Launch::new([1; 3], block, arguments);
    launch.wave_size = target.wave_size;
    launch
}

fn shared_launch(target: Target) -> Launch {
    launch([64, 1, 1], 256, (0..256u32).map(|index| index.wrapping_mul(2_654_435_761) >> 7), target)
}

fn expected_values(path: &Path) -> Vec<u32> {
    read(&path.with_extension("expected")).lines().map(|line| line.parse().unwrap()).collect()
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn stem(path: &Path) -> &str {
    path.file_stem().and_then(|stem| stem.to_str()).expect("a test's file has a plain name")
}

/// Checks every file under every configuration.
fn check_files(
    paths: &[std::path::PathBuf],
    configs: &[Config],
    check: impl Fn(&Path, &Config) -> Result<(), Failure> + Sync,
) {
    let pairs: Vec<_> = paths.iter().flat_map(|path| configs.iter().map(move |config| (path, config))).collect();
    let failure =
        |(path, config): (_, &Config)| Some(format!("{} for {config}: {}", stem(path), check(path, config).err()?));
    harness::assert_none_fail(
        pairs.into_par_iter().map(|(path, config)| (path.as_path(), config)).filter_map(failure).collect(),
    );
}

/// A case of `../shared/fault-cases` must give its expected values in the interpreter and from the object.
fn check_shared(
    path: &Path,
    target: Target,
    compile: impl Fn(&Case) -> Result<CodeObject, Failure>,
) -> Result<(), Failure> {
    if stem(path).ends_with(".w64") && target.wave_size != 64 {
        return Ok(());
    }
    let (case, expected) = (harness::case(&read(path), shared_launch(target)), expected_values(path));
    assert_eq!(
        harness::values_of(&harness::interpret(&case)?.buffer(0).bits, u32::from_le_bytes),
        expected,
        "{}",
        stem(path)
    );
    harness::check_object(&case, &compile(&case)?, 1)
}

/// A kernel of `tests/faults` runs in the workgroup that its text names, or else in whole and in partly filled waves.
fn check_own(
    path: &Path,
    target: Target,
    compile: impl Fn(&Case) -> Result<CodeObject, Failure>,
) -> Result<(), Failure> {
    let text = read(path);
    let blocks = match text.lines().find_map(|line| line.strip_prefix("; block:")) {
        Some(sizes) => vec![std::array::from_fn(|axis| sizes.split_whitespace().nth(axis).unwrap().parse().unwrap())],
        None => [1, 33, 64, 65].map(|threads| [threads, 1, 1]).into(),
    };
    let input = || (1..=1024u32).map(|index| index.wrapping_mul(0x9e37_79b9).rotate_left(13));
    let mut case = harness::case(&text, launch(blocks[0], 2048, input(), target));
    let object = compile(&case)?;
    blocks.into_iter().try_for_each(|block| {
        case.launch.block = block;
        (0..4).try_for_each(|seed| harness::check_object(&case, &object, seed))
    })
}

#[test]
fn shared_cases() {
    let Some(folder) = gpuc_testing::shared("fault-cases") else { return };
    check_files(&files(&folder, "ll"), &Config::all(), |path, config| {
        check_shared(path, config.target, |case| config.compile(&case.module))
    });
}

/// A case is for the processor in its name, if there is one, and in the wave size that it asks for.
#[test]
fn open_cases() {
    let Some(folder) = gpuc_testing::shared("open-cases") else { return };
    let check = |path: &Path, processor: &str| {
        let (text, name) = (read(path), stem(path).split('.').next().unwrap());
        let output = gpuc::Compiler::new(gpuc::Options::new().processor(processor).verify(true)).compile_text(&text);
        let object = match output {
            Err(error) if REFUSED.contains(&name) && error.kind == gpuc::ErrorKind::Input => return Ok(()),
            Ok(_) if REFUSED.contains(&name) => return Err(Failure::new("the list", "it is no longer refused")),
            output => harness::load(&output.map_err(|error| Failure::new("the compiler", error))?.bytes)?,
        };
        if !path.with_extension("expected").exists() {
            return Ok(());
        }
        let case = harness::case("gpuc 1 kernel @k() { return }", shared_launch(Target::ALL[0]));
        let found = harness::values_of(&harness::emulate(&case, &object, 1, 1 << 24)?[0], u32::from_le_bytes);
        if found == expected_values(path) { Ok(()) } else { Err(Failure::new("a wrong value", format!("{found:?}"))) }
    };
    let failures = files(&folder, "ll").into_par_iter().flat_map_iter(|path| {
        let processors = stem(&path)
            .split_once('.')
            .map_or(vec!["gfx942", "gfx1100", "gfx950", "gfx1201", "gfx90a"], |(_, name)| vec![name]);
        let failure = |processor| Some(format!("{} for {processor}: {}", stem(&path), check(&path, processor).err()?));
        processors.into_iter().filter_map(failure).collect::<Vec<_>>()
    });
    harness::assert_none_fail(failures.collect());
}

#[test]
fn shared_cases_from_llc() {
    let Some((folder, llc)) = gpuc_testing::shared("fault-cases").zip(Llc::find()) else { return };
    let mut paths = files(&folder, "ll");
    paths.retain(|path| !WRONG_IN_LLC.contains(&stem(path)));
    check_files(&paths, &Target::ALL.map(Config::new), |path, config| {
        check_shared(path, config.target, |_| llc.compile(&read(path), config.target))
    });
}

#[test]
fn each_kind() {
    check_files(&files(&project().join("tests/faults"), "ll"), &Config::all(), |path, config| {
        check_own(path, config.target, |case| config.compile(&case.module))
    });
}

#[test]
fn each_kind_from_llc() {
    let Some(llc) = Llc::find() else { return };
    let mut paths = files(&project().join("tests/faults"), "ll");
    paths.retain(|path| !WRONG_IN_LLC.contains(&stem(path)));
    check_files(&paths, &Target::ALL.map(Config::new), |path, config| {
        check_own(path, config.target, |_| llc.compile(&read(path), config.target))
    });
}

/// Uniform and divergent values, more than there are registers for, are live through a loop with two arms. So scalars
/// are spilled into lanes and vectors to scratch, on either side of each change of the mask.
#[test]
fn spills_at_joins() {
    const COUNT: usize = 150;
    let each = |text: &dyn Fn(usize) -> String| (0..COUNT).map(text).collect::<String>();
    let define = each(&|i| format!("%s{} = mul i32 %s{i}, {}\n%v{0} = xor i32 %v{i}, %s{0}\n", i + 1, 2 * i + 3));
    let fold = |name: &str, start: &str| {
        let step = |i| {
            format!(
                "%{name}m{i} = mul i32 %{name}{i}, %s{0}\n%{name}{1} = add i32 %{name}m{i}, %v{0}\n",
                COUNT - i,
                i + 1
            )
        };
        format!("%{name}0 = add i32 {start}, 1\n{}", each(&step))
    };
    let text = format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %s0) {{
        entry:
          %v0 = call i32 @llvm.amdgcn.workitem.id.x()
          {define}
          br label %head
        head:
          %count = phi i32 [ 0, %entry ], [ %next, %join ]
          %sum = phi i32 [ %v0, %entry ], [ %merged, %join ]
          %odd = trunc i32 %sum to i1
          br i1 %odd, label %left, label %right
        left:
          {left}
          br label %join
        right:
          {right}
          br label %join
        join:
          %merged = phi i32 [ %l{COUNT}, %left ], [ %r{COUNT}, %right ]
          %next = add i32 %count, 21
          %again = icmp ult i32 %next, %v0
          br i1 %again, label %head, label %exit
        exit:
          {last}
          %to = getelementptr i32, ptr addrspace(1) %out, i32 %v0
          store i32 %e{COUNT}, ptr addrspace(1) %to
          ret void
        }}",
        left = fold("l", "%sum"),
        right = fold("r", "%count"),
        last = fold("e", "%merged"),
    );
    for config in Config::all() {
        let case = harness::case(&text, launch([65, 1, 1], 65, 0..1, config.target));
        harness::check(&case, &config, 1).unwrap_or_else(|failure| panic!("{config}: {failure}"));
    }
}

/// A pass that is exponential or recurses does not get through these, and in the nest, branches span over 128 KiB.
#[test]
fn large_kernels() {
    let check = |(index, shape): (usize, Shape)| {
        let (mut case, config) =
            (shape.build(if shape == Shape::DeepNest { 30_000 } else { 5000 }), Config::new(Target::ALL[index % 3]));
        case.launch.wave_size = config.target.wave_size;
        Some(format!("{shape:?} for {config}: {}", harness::check(&case, &config, 1).err()?))
    };
    harness::assert_none_fail(Shape::ALL.into_par_iter().enumerate().filter_map(check).collect());
}

/// A file is named `WHAT.SEED.ir`, and runs in the launch of that seed.
#[test]
fn regressions() {
    check_files(&files(&project().join("tests/regressions"), "ir"), &Config::all(), |path, config| {
        let seed = stem(path).rsplit('.').next().and_then(|seed| seed.parse().ok()).expect("the name ends with a seed");
        harness::check(&harness::case(&read(path), gpuc_generator::launch(seed, config.target.wave_size)), config, seed)
    });
}
