//! LLVM's tools accept our objects and assemble our text to our bytes, and we decode llc's.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use gpuc::{Compiler, Emit, Options, Stress};
use gpuc_isa_amdgpu::{DescriptorField as Field, Format, Instruction, KernelDescriptor, Opcode, Operand, Properties};
use gpuc_isa_amdgpu::{Target, Violation, decode, encode, encode_dual, validate};
use gpuc_testing::{Tool, files, project, shared, workloads};
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};
use rayon::prelude::*;

type Verdict = Result<(), String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}

#[test]
fn examples() {
    let inputs = files(&project().join("examples"), "ir");
    check_all(&inputs, &[("gfx942", ""), ("gfx1100", ""), ("gfx1151", "+wavefrontsize64")], Stress::default());
}

#[test]
fn long_branches() {
    let stress = Stress { branch_range: Some(12), ..Stress::default() };
    check_all(&files(&project().join("examples"), "ir"), &[("gfx942", ""), ("gfx1100", "+wavefrontsize64")], stress);
}

#[test]
fn fault_cases() {
    let Some(folder) = shared("fault-cases") else { return };
    let (wave64, any): (Vec<_>, _) =
        files(&folder, "ll").into_iter().partition(|path| path.to_string_lossy().ends_with(".w64.ll"));
    check_all(&any, &[("gfx942", ""), ("gfx1100", "")], Stress::default());
    check_all(&wave64, &[("gfx942", ""), ("gfx1100", "+wavefrontsize64")], Stress::default());
}

#[test]
fn llvm_tests() {
    let Some(folder) = shared("llvm-tests/codegen") else { return };
    check_all(&files(&folder, "ll"), &[("gfx942", ""), ("gfx1100", "")], Stress::default());
}

/// Every `STRIDE`th kernel of each suite, since llc takes minutes for them all.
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
    assert!(failures.is_empty(), "{}", failures.join("\n"));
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
    let assembled =
        tools.assembler.run(&[&common[..], &["-triple=amdgcn-amd-amdhsa"]].concat(), &compile(Emit::Assembly)?)?;
    same_contents(&ours, &assembled)?;

    tools.linker.run(&["-shared", "--threads=1", &our_path, "-o", &their_path], &[])?;
    let listing = String::from_utf8(tools.objdump.run(&["-d", &wave.replacen('-', "--", 1), &our_path], &[])?).unwrap();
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

pub struct Kernel<'a> {
    pub name: String,
    pub descriptor: KernelDescriptor,
    target: Target,
    code: &'a [u8],
}

/// The kernels of a relocatable object.
pub fn kernels(bytes: &[u8], target: Target) -> Vec<Kernel<'_>> {
    let file = object::File::parse(bytes).unwrap();
    let data = |symbol: &object::Symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        section.data_range(symbol.address(), symbol.size()).ok()?
    };
    let kernel = |symbol: object::Symbol| {
        let name = symbol.name().ok()?.to_owned();
        let descriptor =
            KernelDescriptor::from_bytes(data(&file.symbol_by_name(&format!("{name}.kd"))?)?.try_into().ok()?);
        Some(Kernel { name, descriptor, target: descriptor.target(target), code: data(&symbol)? })
    };
    file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text).filter_map(kernel).collect()
}

impl Kernel<'_> {
    /// Decodes the code, and checks that each instruction is valid and encodes to the same bytes.
    fn instructions(&self) -> Result<Vec<Instruction>, String> {
        let (mut instructions, mut rest, target) = (Vec::new(), self.code, &self.target);
        while !rest.is_empty() {
            let decoded = decode(rest, target).map_err(|error| error.to_string())?;
            let (first, text) = (&decoded.instruction, decoded.instruction.display(target));
            let words =
                decoded.second.map_or_else(|| encode(first, target), |second| encode_dual(first, &second, target));
            let bytes = rest.split_off(..decoded.size).unwrap();
            ensure!(
                words.iter().flat_map(|word| word.to_le_bytes()).eq(bytes.iter().copied()),
                "`{text}` encodes differently"
            );
            // llc lets a result overlap the undefined half of a source.
            let verdict = validate(first, target);
            ensure!(matches!(verdict, Ok(()) | Err(Violation::Overlap)), "`{text}`: {verdict:?}");
            instructions.push(*first);
        }
        Ok(instructions)
    }
}

type Fields = BTreeMap<String, String>;

/// A kernel's metadata as `llvm-readelf` prints it.
#[derive(Default)]
struct Note {
    fields: Fields,
    arguments: Vec<Fields>,
}

fn number(fields: &Fields, key: &str) -> u32 {
    fields[key].parse().unwrap()
}

/// Reads the YAML by its indentation: a kernel's keys start in column 4, and an argument's in column 8.
fn read_notes(text: &str) -> BTreeMap<String, Note> {
    let mut notes: Vec<Note> = Vec::new();
    for line in text.lines() {
        let entry = line.trim_start_matches([' ', '-']);
        let Some((key, value)) = entry.strip_prefix('.').and_then(|entry| entry.split_once(':')) else { continue };
        let (column, starts_map) = (line.len() - entry.len(), line.trim_start().starts_with('-'));
        notes.extend((column == 4 && starts_map).then(Note::default));
        let note = notes.last_mut().unwrap();
        note.arguments.extend((column == 8 && starts_map).then(Fields::new));
        let fields = if column == 4 { &mut note.fields } else { note.arguments.last_mut().unwrap() };
        fields.insert(key.into(), value.trim().trim_matches('\'').into());
    }
    notes.into_iter().map(|note| (note.fields["name"].clone(), note)).collect()
}

fn is_hidden(argument: &Fields) -> bool {
    argument["value_kind"].starts_with("hidden_")
}

/// The explicit arguments are llc's, and a hidden one that both have lies at the same place.
fn same_arguments(ours: &Note, theirs: &Note) -> Verdict {
    const KEYS: [&str; 5] = ["offset", "size", "value_kind", "address_space", "pointee_align"];
    let essence = |argument: &Fields| KEYS.map(|key| argument.get(key).cloned().unwrap_or_default());
    let explicit =
        |note: &Note| note.arguments.iter().filter(|argument| !is_hidden(argument)).map(essence).collect::<Vec<_>>();
    ensure!(
        explicit(ours) == explicit(theirs),
        "the arguments are {:?}, and llc's {:?}",
        explicit(ours),
        explicit(theirs)
    );
    for hidden in ours.arguments.iter().filter(|argument| is_hidden(argument)) {
        let twin = theirs.arguments.iter().find(|argument| argument["value_kind"] == hidden["value_kind"]);
        ensure!(twin.is_none_or(|twin| essence(twin) == essence(hidden)), "{hidden:?} is {twin:?} for llc");
    }
    Ok(())
}

fn covers_the_code(note: &Note, kernel: &Kernel) -> Verdict {
    let sizes = [
        ("kernarg_segment_size", Field::KERNARG_SIZE),
        ("group_segment_fixed_size", Field::GROUP_SEGMENT_SIZE),
        ("private_segment_fixed_size", Field::PRIVATE_SEGMENT_SIZE),
    ];
    for (key, field) in sizes {
        ensure!(number(&note.fields, key) == kernel.descriptor.get(field), "the descriptor has another {key}");
    }
    let range = |argument: &Fields| number(argument, "offset")..number(argument, "offset") + number(argument, "size");
    let segment = kernel.descriptor.get(Field::KERNARG_SIZE);
    ensure!(
        note.arguments.iter().all(|argument| range(argument).end <= segment),
        "an argument lies beyond the segment"
    );

    let instructions = kernel.instructions()?;
    for (offset, size) in argument_loads(kernel, &instructions) {
        let declared = note.arguments.iter().map(range).any(|range| range.start < offset + size && offset < range.end);
        ensure!(declared && offset + size <= segment, "no argument covers the load of {size} bytes at {offset}");
    }
    Ok(())
}

/// Some inputs are only for compiling, and access private memory that is nobody's.
fn has_stray_private_pointer(llvm_ir: &[u8]) -> bool {
    let is_stray = |line: &str| {
        line.contains("addrspace(5)") && ["null", "undef", "poison"].iter().any(|word| line.contains(word))
    };
    String::from_utf8_lossy(llvm_ir).lines().any(is_stray)
}

/// Only an access at a constant address can be checked without running the kernel.
fn covers_the_frame(kernel: &Kernel) -> Verdict {
    let instructions = kernel.instructions()?;
    let fixed = |access: &&Instruction| {
        access.opcode.info().format == Format::Scratch && access.uses[..2] == [Operand::None; 2]
    };
    let frame = kernel.descriptor.get(Field::PRIVATE_SEGMENT_SIZE) as i32;
    ensure!(
        instructions.iter().filter(fixed).all(|access| access.modifiers.offset() < frame),
        "the frame is too small"
    );
    Ok(())
}

/// The offsets and sizes of the scalar loads from the arguments, for as long as their pointer surely is where it started.
fn argument_loads(kernel: &Kernel, instructions: &[Instruction]) -> Vec<(u32, u32)> {
    let (descriptor, wave) = (&kernel.descriptor, kernel.target.wave);
    let first = 2 * (descriptor.get(Field::DISPATCH_PTR) + descriptor.get(Field::QUEUE_PTR)) as u8;
    let mut loads = Vec::new();
    for instruction in instructions.iter().filter(|_| descriptor.is_set(Field::KERNARG_SEGMENT_PTR)) {
        let loads_scalars =
            instruction.opcode.info().format == Format::Smem && instruction.opcode.has(Properties::LOADS);
        if loads_scalars && instruction.uses[..2] == [Operand::Sgpr(first), Operand::None] {
            loads.push((instruction.modifiers.offset() as u32, 4 * u32::from(instruction.def_dwords(0, wave))));
        }
        let overwrites = |index| matches!(instruction.defs[index], Operand::Sgpr(at) if at < first + 2 && first < at + instruction.def_dwords(index, wave));
        if overwrites(0) || overwrites(1) || instruction.opcode == Opcode::SEndpgm {
            break;
        }
    }
    loads
}
