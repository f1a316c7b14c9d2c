//! A kernel's metadata against llc's, against its descriptor, and against what its code accesses.

use std::collections::BTreeMap;

use gpuc_isa_amdgpu::{DescriptorField as Field, Format, Instruction, Opcode, Operand, Properties};

use super::Verdict;
use super::kernel::Kernel;

type Fields = BTreeMap<String, String>;

/// A kernel's metadata as `llvm-readelf` prints it.
#[derive(Default)]
pub struct Note {
    fields: Fields,
    arguments: Vec<Fields>,
}

fn number(fields: &Fields, key: &str) -> u32 {
    fields[key].parse().unwrap()
}

/// Reads the YAML by its indentation: a kernel's keys start in column 4, and an argument's in column 8.
pub fn read_notes(text: &str) -> BTreeMap<String, Note> {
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
pub fn same_arguments(ours: &Note, theirs: &Note) -> Verdict {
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

pub fn covers_the_code(note: &Note, kernel: &Kernel) -> Verdict {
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
pub fn has_stray_private_pointer(llvm_ir: &[u8]) -> bool {
    let is_stray = |line: &str| {
        line.contains("addrspace(5)") && ["null", "undef", "poison"].iter().any(|word| line.contains(word))
    };
    String::from_utf8_lossy(llvm_ir).lines().any(is_stray)
}

/// Only an access at a constant address can be checked without running the kernel.
pub fn covers_the_frame(kernel: &Kernel) -> Verdict {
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

/// The offsets and sizes of the scalar loads from the arguments, until their pointer may have been overwritten.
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
        let overwrites = |index| match instruction.defs[index] {
            Operand::Sgpr(at) => at < first + 2 && first < at + instruction.def_dwords(index, wave),
            _ => false,
        };
        if overwrites(0) || overwrites(1) || instruction.opcode == Opcode::SEndpgm {
            break;
        }
    }
    loads
}
