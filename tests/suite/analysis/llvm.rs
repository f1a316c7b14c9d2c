//! The JSON of `gpuc analyze` against what `opt-22` prints for LLVM's own tests of control flow.

use gpuc::analyze::{Analysis, Format};
use gpuc_frontend::analysis::value_label;
use gpuc_frontend::interpreter::{self, Argument, ErrorKind, Launch, Observation};
use gpuc_frontend::read_all;
use gpuc_testing::{Tool, files, shared};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

type Names = BTreeSet<String>;
type Parents = BTreeMap<String, Option<String>>;

#[derive(Debug, Default, Deserialize)]
struct Report {
    idom: Parents,
    ipdom: Parents,
    cycles: BTreeSet<Cycle>,
    irreducible: bool,
    divergent_values: Names,
    divergent_branches: Names,
}

#[derive(Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Cycle {
    depth: usize,
    blocks: Names,
    entries: Names,
    header: String,
}

impl Report {
    /// Values by their names, and branches as `br` and the name of the block.
    fn divergent(&self) -> Names {
        self.divergent_values
            .iter()
            .cloned()
            .chain(self.divergent_branches.iter().map(|block| format!("br {block}")))
            .collect()
    }
}

fn ours(module: &gpuc_frontend::ir::Module) -> Report {
    let mut json = Vec::new();
    Analysis::of_module(module).write(Format::Json, &mut json).unwrap();
    let mut document: BTreeMap<String, [Report; 1]> = serde_json::from_slice(&json).unwrap();
    let [report] = document.remove("functions").unwrap();
    report
}

fn theirs(opt: Tool, path: &Path) -> Report {
    let passes = "-passes=print<uniformity>,print<cycles>,print<domtree>,print<postdomtree>";
    let output = opt.command().args(["-mcpu=gfx942", "-disable-output", passes]).arg(path).output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    let (uniformity, rest) = text.split_once("CycleInfo for function").unwrap();
    let (cycles, rest) = rest.split_once("DominatorTree for function").unwrap();
    let (dominators, post_dominators) = rest.split_once("PostDominatorTree for function").unwrap();
    let cycles: BTreeSet<Cycle> = cycles.lines().filter_map(read_cycle).collect();
    let irreducible = cycles.iter().any(|cycle| cycle.entries.len() > 1);
    let mut report = Report {
        idom: read_tree(dominators),
        ipdom: read_tree(post_dominators),
        cycles,
        irreducible,
        ..Report::default()
    };
    read_uniformity(uniformity, &mut report);
    report
}

fn name(word: &str) -> String {
    word.trim_start_matches('%').trim_matches('"').to_owned()
}

/// A line is `[depth] %name ...`, in preorder.
fn read_tree(text: &str) -> Parents {
    let (mut parents, mut path) = (Parents::new(), Vec::new());
    for (depth, rest) in text.lines().filter_map(|line| line.trim().strip_prefix('[')?.split_once("] ")) {
        path.truncate(depth.parse::<usize>().unwrap() - 1);
        let block = rest.split(' ').next().filter(|word| word.starts_with('%')).map(name);
        parents.extend(block.clone().map(|block| (block, path.last().cloned().flatten())));
        path.push(block);
    }
    parents
}

/// A line is `depth=1: entries(header other) rest ...`.
fn read_cycle(line: &str) -> Option<Cycle> {
    let (depth, rest) = line.trim().strip_prefix("depth=")?.split_once(": entries(")?;
    let (entries, others) = rest.split_once(')')?;
    Some(Cycle {
        depth: depth.parse().ok()?,
        blocks: entries.split_whitespace().chain(others.split_whitespace()).map(name).collect(),
        entries: entries.split_whitespace().map(name).collect(),
        header: name(entries.split(' ').next()?),
    })
}

fn read_uniformity(text: &str, report: &mut Report) {
    let mut block = String::new();
    for line in text.lines() {
        if let Some(label) = line.strip_prefix("BLOCK ") {
            block = name(label);
        }
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            ["DIVERGENT:", "br", "i1", ..] | ["DIVERGENT:", "switch", ..] => {
                _ = report.divergent_branches.insert(block.clone())
            }
            ["DIVERGENT:", value, "=", ..] => _ = report.divergent_values.insert(name(value)),
            ["DIVERGENT:", .., argument] if block.is_empty() => _ = report.divergent_values.insert(name(argument)),
            _ => {}
        }
    }
}

/// Irreducible functions in which LLVM gives up on whole cycles.
const LLVM_IS_COARSER: [&str; 5] = [
    "UniformityAnalysis-branch-outside.basic.ll",
    "UniformityAnalysis-branch-outside.nested.ll",
    "UniformityAnalysis-diverged-entry-basic.divergent_cycle_1.ll",
    "UniformityAnalysis-diverged-entry-headers.t_header.ll",
    "UniformityAnalysis-exit-divergence.no_divergent_exit.ll",
];

/// LLVM takes a merge of a uniform value and `undef` to be uniform.
const MERGES_UNDEFINED: &str = "UniformityAnalysis-phi-undef.test1.ll";

fn inputs() -> Option<(PathBuf, Tool)> {
    Some((shared("llvm-tests/analysis")?, Tool::find("opt-22")?))
}

fn both(opt: Tool, path: &Path) -> (Report, Report) {
    (ours(&read_all(&fs::read_to_string(path).unwrap()).unwrap()), theirs(opt, path))
}

#[test]
fn opt_agrees_but_for_the_listed_files() {
    let Some((folder, opt)) = inputs() else { return };
    for path in files(&folder, "ll") {
        let (file, (ours, mut theirs)) = (path.file_name().unwrap().to_str().unwrap(), both(opt, &path));
        ours.idom.keys().for_each(|block| _ = theirs.idom.entry(block.clone()).or_default());
        assert_eq!((&ours.idom, &ours.ipdom), (&theirs.idom, &theirs.ipdom), "{file}");
        assert_eq!((&ours.cycles, ours.irreducible), (&theirs.cycles, theirs.irreducible), "{file}");
        let (ours, theirs) = (ours.divergent(), theirs.divergent());
        assert_eq!(ours.is_subset(&theirs), file != MERGES_UNDEFINED, "{file}: {:?}", &ours - &theirs);
        assert_eq!(theirs.is_subset(&ours), !LLVM_IS_COARSER.contains(&file), "{file}: {:?}", &theirs - &ours);
    }
}

#[test]
fn threads_agree_on_what_only_llvm_calls_divergent() {
    let Some((folder, opt)) = inputs() else { return };
    for path in LLVM_IS_COARSER.map(|file| folder.join(file)) {
        let (ours, theirs) = both(opt, &path);
        // As written, the divergent condition is false in every thread.
        let module = read_all(&fs::read_to_string(&path).unwrap().replace("%tid, 0", "%tid, 5")).unwrap();
        let kernel = &module.functions[module.kernels().next().unwrap()];
        let (mut agreed, mut disagreed) = (Names::new(), Names::new());
        for signs in 0..8 {
            let argument = |index: i32| if signs >> index & 1 == 0 { 10 + index } else { -10 - index };
            let arguments =
                (0..kernel.arguments.len() as i32).map(|index| Argument::Bytes(argument(index).to_le_bytes().into()));
            let mut launch = Launch::new([1; 3], [16, 1, 1], arguments.collect());
            launch.step_limit = 5000;
            let mut observe = |seen: Observation| {
                let names = if seen.agrees { &mut agreed } else { &mut disagreed };
                names.extend((!seen.is_use).then(|| value_label(kernel, seen.value)));
            };
            // Some of the loops never end.
            let outcome = interpreter::observe(&module, kernel, &launch, &mut observe);
            assert!(outcome.err().is_none_or(|error| matches!(error.kind, ErrorKind::StepLimit)));
        }
        assert!(
            disagreed.iter().any(|name| name.contains("cond")) && disagreed.is_subset(&ours.divergent()),
            "{path:?}: {disagreed:?}"
        );
        assert_eq!(&(&theirs.divergent() - &ours.divergent()) - &agreed, Names::new(), "{path:?}: these never ran");
    }
}

/// An undefined value may be any bits, and a register that merges it holds them.
#[test]
fn llvm_agrees_once_the_undefined_value_has_bits() {
    let Some((folder, opt)) = inputs() else { return };
    let (path, chosen) = (folder.join(MERGES_UNDEFINED), tempfile::NamedTempFile::new().unwrap());
    fs::write(&chosen, fs::read_to_string(&path).unwrap().replace("[ undef,", "[ 77,")).unwrap();
    assert_eq!(both(opt, &path).0.divergent(), theirs(opt, chosen.path()).divergent());
}
