//! The kernels of real programs give right answers.
//!
//! `GPUC_WORKLOADS` names their folder. For `all`, `GPUC_KERNELS` keeps only the paths that contain one of its words,
//! and `GPUC_LLC_OBJECTS` names a folder in which llc's objects are kept from run to run.

mod check;
mod compare;
mod products;
mod recipes;

use std::path::{Path, PathBuf};

use gpuc::{Compiler, Options};
use gpuc_emulator::CodeObject;
use gpuc_testing::Tool;

use check::Verdict;

const PROCESSORS: [&str; 5] = ["gfx942", "gfx1100", "gfx950", "gfx1201", "gfx90a"];
const SUITES: [&str; 5] = ["tinygrad", "triton", "hashcat", "darktable", "mandelbulber"];

/// Each of these uses something that the others do not.
const SAMPLE: &[&str] = &[
    "tinygrad/divide_i64",
    "tinygrad/logaddexp_f64",
    "tinygrad/matmul_f16_tc",
    "tinygrad/layernorm_0",
    "triton/attention_f16",
    "triton/matmul_i8",
    "triton/histogram",
    "triton/locked_sum",
    "triton/sort",
    "hashcat/sha256",
    "hashcat/aes_kdf",
    "darktable/atrous",
    "darktable/basic.exposure",
    "darktable/bloom.bloom_hblur",
    "mandelbulber/fast_mandelbulb",
];

#[test]
fn sample() {
    run(SAMPLE);
}

#[test]
#[ignore = "takes minutes"]
fn all() {
    let words = std::env::var("GPUC_KERNELS").unwrap_or(".ll".into());
    run(&words.split_whitespace().collect::<Vec<_>>());
}

/// The first two must be there. The others count if their workloads have been built.
fn built(root: &Path) -> impl Iterator<Item = &'static str> {
    let (always, others) = PROCESSORS.split_at(2);
    always.iter().chain(others.iter().filter(move |processor| root.join(processor).exists())).copied()
}

fn run(words: &[&str]) {
    let (Some(root), Some(llc)) = (gpuc_testing::workloads(), Tool::find("llc-22")) else { return };
    let (mut failures, mut total) = (0, 0);
    for (processor, suite) in built(&root).flat_map(|processor| SUITES.map(|suite| (processor, suite))) {
        let folder = root.join(processor).join(suite);
        if !folder.exists() && !PROCESSORS[..2].contains(&processor) {
            continue;
        }
        let mut sources = gpuc_testing::files(&folder, "ll");
        sources.retain(|source| words.iter().any(|word| source.to_string_lossy().contains(word)));
        let mut agreed = 0;
        for source in &sources {
            let name = source.strip_prefix(&root).expect("the file is in the folder");
            let is_listed = is_listed(name);
            let failure = match verdict(source, name, processor, llc) {
                Verdict::Agrees if is_listed => "it agrees, so it should leave not-run.txt".into(),
                Verdict::Agrees => {
                    agreed += 1;
                    continue;
                }
                Verdict::NoInputs(why) if is_listed => {
                    println!("not run {}: {why}", name.display());
                    continue;
                }
                Verdict::NoInputs(why) => format!("it is not run, and not in not-run.txt: {why}"),
                Verdict::Differs(why) => why,
            };
            println!("FAILED {}: {failure}", name.display());
            failures += 1;
        }
        if !sources.is_empty() {
            println!("{processor} {suite}: {agreed} of {} agree", sources.len());
        }
        total += agreed;
    }
    assert!(failures == 0 && total > 0, "{failures} failures, and {total} kernels agree");
}

/// Whether a kernel is known to have no inputs on which it can be judged.
fn is_listed(name: &Path) -> bool {
    let mut listed = include_str!("not-run.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    listed.any(|line| name.with_extension("").ends_with(line))
}

fn verdict(source: &Path, name: &Path, processor: &str, llc: Tool) -> Verdict {
    let text = std::fs::read(source).expect("the workload is readable");
    let compiler = Compiler::new(Options::new().processor(processor).verify(true));
    let (module, ours) =
        match gpuc::read(&text).and_then(|module| compiler.compile(&module).map(|output| (module, output))) {
            Ok(compiled) => compiled,
            Err(error) => return Verdict::Differs(format!("it does not compile: {error}")),
        };
    let load = |bytes: &[u8]| CodeObject::load(bytes).expect("a compiler's object loads");
    check::check(source, &module, &load(&llc_object(&text, name, processor, llc)), &load(&ours.bytes).strict())
}

fn llc_object(text: &[u8], name: &Path, processor: &str, llc: Tool) -> Vec<u8> {
    let kept = std::env::var_os("GPUC_LLC_OBJECTS").map(|folder| PathBuf::from(folder).join(name).with_extension("o"));
    if let Some(Ok(bytes)) = kept.as_ref().map(std::fs::read) {
        return bytes;
    }
    let bytes =
        llc.run(&["-O2", &format!("-mcpu={processor}"), "-filetype=obj"], text).expect("llc compiles each workload");
    if let Some(path) = kept {
        let folder = path.parent().expect("the path has folders");
        std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, &bytes)).expect("the object can be kept");
    }
    bytes
}
