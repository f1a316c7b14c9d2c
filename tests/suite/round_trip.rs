//! LLVM's tools accept our objects and assemble our text to our bytes, and we decode llc's.

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

mod kernel;
mod metadata;

use gpuc_isa_amdgpu::Features;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use gpuc::{Compiler, Emit, Options, Stress};
use gpuc_isa_amdgpu::Target;
use gpuc_testing::{Tool, files, project, shared, workloads};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
use rayon::prelude::*;

pub use kernel::kernels;
use metadata::{covers_the_code, covers_the_frame, has_stray_private_pointer, read_notes, same_arguments};

type Verdict = Result<(), String>;

const MAIN: [(&str, &str); 5] = [("gfx942", ""), ("gfx1100", ""), ("gfx950", ""), ("gfx1201", ""), ("gfx90a", "")];

#[test]
fn examples() {
    let inputs = files(&project().join("examples"), "ir");
    check_all(
        &inputs,
        &[&MAIN[..], &[("gfx1151", "+wavefrontsize64"), ("gfx1200", "+wavefrontsize64")]].concat(),
        Stress::default(),
    );
}

#[test]
fn long_branches() {
    let stress = Stress { branch_range: Some(12), ..Stress::default() };
    check_all(
        &files(&project().join("examples"), "ir"),
        &[("gfx942", ""), ("gfx1100", "+wavefrontsize64"), ("gfx1201", "")],
        stress,
    );
}

#[test]
fn fault_cases() {
    let Some(folder) = shared("fault-cases") else { return };
    let (wave64, any): (Vec<_>, _) =
        files(&folder, "ll").into_iter().partition(|path| path.to_string_lossy().ends_with(".w64.ll"));
    check_all(&any, &MAIN, Stress::default());
    check_all(&wave64, &[("gfx942", ""), ("gfx1100", "+wavefrontsize64")], Stress::default());
}

#[test]
fn llvm_tests() {
    let Some(folder) = shared("llvm-tests/codegen") else { return };
    check_all(&files(&folder, "ll"), &[("gfx942", ""), ("gfx1100", "")], Stress::default());
}

/// Kernels at a stride through each suite, since llc takes minutes for them all.
#[test]
fn workloads_sample() {
    const STRIDES: [(&str, usize); 4] = [("darktable", 24), ("hashcat", 12), ("tinygrad", 4), ("triton", 2)];
    let Some(folder) = workloads() else { return };
    for processor in ["gfx942", "gfx1100"] {
        let sample = |(suite, stride)| files(&folder.join(processor).join(suite), "ll").into_iter().step_by(stride);
        let inputs: Vec<_> = STRIDES.into_iter().flat_map(sample).collect();
        check_all(&inputs, &[(processor, "")], Stress::default());
    }
}

fn check_all(inputs: &[PathBuf], targets: &[(&str, &str)], stress: Stress) {
    let tools = ["llvm-mc-22", "ld.lld-22", "llvm-objdump-22", "llvm-readelf-22", "llc-22"].map(Tool::find);
    let [Some(assembler), Some(linker), Some(objdump), Some(readelf), Some(llc)] = tools else { return };
    let tools = Tools { assembler, linker, objdump, readelf, llc };
    let cases: Vec<_> = inputs.iter().flat_map(|input| targets.iter().map(move |target| (input, target))).collect();
    let failures: Vec<_> = cases
        .into_par_iter()
        .filter_map(|(input, &(processor, attributes))| {
            let options =
                Options::new().processor(processor).attributes(attributes).verify(true).parallel(false).stress(stress);
            let target = Target::parse(processor).unwrap().with_attributes(attributes).unwrap();
            let failure = check(&tools, input, &options, target).err()?;
            Some(format!("{} for {processor} {attributes}: {failure}", input.display()))
        })
        .collect();
    crate::harness::assert_none_fail(failures);
}

struct Tools {
    assembler: Tool,
    linker: Tool,
    objdump: Tool,
    readelf: Tool,
    llc: Tool,
}

fn check(tools: &Tools, input: &Path, options: &Options, target: Target) -> Verdict {
    let text = fs::read(input).unwrap();
    let compile = |emit| match Compiler::new(options.clone().emit(emit)).compile_text(&text) {
        Ok(output) => Ok(output.bytes),
        Err(error) => Err(error.to_string()),
    };
    let ours = compile(Emit::Object)?;
    let folder = tempfile::tempdir().unwrap();
    let [our_path, their_path] =
        ["ours.o", "theirs.o"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    fs::write(&our_path, &ours).unwrap();

    let cpu = format!("-mcpu={}", target.processor.name);
    let wave = format!("-mattr=+wavefrontsize{}", target.wave.lanes());
    let common = [&cpu, &wave, "-filetype=obj", "-o", "-"];
    let halves = if target.has(Features::REGISTER_HALVES) { "-mattr=+real-true16" } else { &wave };
    let assembled = tools
        .assembler
        .run(&[&common[..], &["-triple=amdgcn-amd-amdhsa", halves]].concat(), &compile(Emit::Assembly)?)?;
    same_contents(&ours, &assembled)?;

    tools.linker.run(&["-shared", "--threads=1", &our_path, "-o", &their_path], &[])?;
    let listing =
        String::from_utf8(tools.objdump.run(&["-d", &format!("-{wave}"), &format!("-{halves}"), &our_path], &[])?)
            .unwrap();
    let undecoded =
        listing.lines().find(|line| ["<unknown>", ".long", "nvalid"].iter().any(|mark| line.contains(mark)));
    ensure!(undecoded.is_none(), "llvm-objdump prints {undecoded:?}");

    let llvm_ir = if input.extension() == Some(OsStr::new("ll")) { text.clone() } else { compile(Emit::Llvm)? };
    let theirs = tools.llc.run(&[&common[..], &["-mtriple=amdgcn-amd-amdhsa"]].concat(), &llvm_ir)?;
    fs::write(&their_path, &theirs).unwrap();
    kernels(&theirs, target).into_iter().try_for_each(|kernel| kernel.instructions().map(drop))?;

    let notes = String::from_utf8(tools.readelf.run(&["--notes", &our_path, &their_path], &[])?).unwrap();
    let (our_notes, their_notes) = notes.split_once(&their_path).ok_or("llvm-readelf does not name the files")?;
    let (our_notes, their_notes) = (read_notes(our_notes), read_notes(their_notes));
    ensure!(
        our_notes.keys().eq(their_notes.keys()) && !our_notes.is_empty(),
        "the notes name other kernels than llc's"
    );
    kernels(&ours, target).iter().try_for_each(|kernel| {
        let note = our_notes.get(&kernel.name).ok_or("a kernel has no metadata")?;
        same_arguments(note, &their_notes[&kernel.name])?;
        covers_the_code(note, kernel)?;
        if has_stray_private_pointer(&llvm_ir) { Ok(()) } else { covers_the_frame(kernel) }
    })
}

/// Code, descriptors and data, with their relocations.
fn same_contents(ours: &[u8], assembled: &[u8]) -> Verdict {
    let [ours, assembled] = [ours, assembled].map(|bytes| object::File::parse(bytes).unwrap());
    ensure!(ours.flags() == assembled.flags(), "the ELF flags differ: {:x?}, {:x?}", ours.flags(), assembled.flags());
    for name in [".text", ".rodata", ".data"] {
        let [(our_bytes, our_relocations), (bytes, relocations)] = [&ours, &assembled].map(|file| contents(file, name));
        let difference =
            (0..bytes.len().max(our_bytes.len())).find(|&offset| bytes.get(offset) != our_bytes.get(offset));
        ensure!(difference.is_none(), "the assembler's {name} differs from ours at {difference:x?}");
        ensure!(relocations == our_relocations, "{name} has relocations {our_relocations:?}, not {relocations:?}");
    }
    Ok(())
}

/// A section's bytes, and by offset each relocation's type and the section and offset that it points to.
fn contents<'a>(file: &object::File<'a>, name: &str) -> (&'a [u8], BTreeMap<u64, String>) {
    let Some(section) = file.section_by_name(name) else { return Default::default() };
    let describe = |(offset, relocation): (u64, object::Relocation)| {
        let RelocationTarget::Symbol(index) = relocation.target() else { panic!("a relocation has no symbol") };
        let symbol = file.symbol_by_index(index).unwrap();
        let base = symbol.section_index().map_or(symbol.name(), |index| file.section_by_index(index).unwrap().name());
        (
            offset,
            format!("{:?} {}{:+}", relocation.flags(), base.unwrap(), symbol.address() as i64 + relocation.addend()),
        )
    };
    (section.data().unwrap(), section.relocations().map(describe).collect())
}
