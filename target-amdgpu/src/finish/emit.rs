//! Finished code as bytes, and as assembly that assembles to the same bytes.

use gpuc_buffers::Buffer;
use std::fmt::{self, Display};

use gpuc_frontend::Position;
use gpuc_isa_amdgpu::{Instruction, Operand, RegisterCounts, Target, ValueType, encode, encode_dual};

use super::body::{Body, issues, size};
use super::node::{Link, Node};
use super::program::Origin;

/// The values are the ELF relocation types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// `R_AMDGPU_ABS64`. This and the next are for data.
    Absolute64 = 3,
    /// `R_AMDGPU_REL64`
    Relative64 = 5,
    /// `R_AMDGPU_GOTPCREL32_LO`: the symbol stands for its entry in the global offset table.
    EntryLow = 8,
    /// `R_AMDGPU_GOTPCREL32_HI`
    EntryHigh = 9,
    /// `R_AMDGPU_REL32_LO`
    RelativeLow = 10,
    /// `R_AMDGPU_REL32_HI`
    RelativeHigh = 11,
}

impl RelocationKind {
    /// What follows the symbol in assembly.
    fn specifier(self) -> &'static str {
        match self {
            Self::EntryLow => "gotpcrel32@lo",
            Self::EntryHigh => "gotpcrel32@hi",
            Self::RelativeLow => "rel32@lo",
            Self::RelativeHigh => "rel32@hi",
            Self::Absolute64 => "abs64",
            Self::Relative64 => "rel64",
        }
    }
}

/// The dword at `offset` is to hold half of `symbol + addend - <its own address>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub symbol: u32,
    pub addend: i64,
    pub kind: RelocationKind,
}

/// A finished function.
#[derive(Debug)]
pub struct Code {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// What the instructions name. The kernel's inputs may need more.
    pub registers: RegisterCounts,
    /// A VOPD pair counts as one.
    pub instruction_count: usize,
    pub(super) target: Target,
    pub(super) body: Body,
}

pub(super) fn emit(mut body: Body, target: Target, registers: RegisterCounts) -> Code {
    let mut bytes = Vec::with_capacity(body.nodes.len() * 8);
    let (mut starts, mut links) = (Buffer::with_capacity(body.block_count()), Buffer::new());
    let mut instruction_count = 0;
    for block in 0..body.block_count() {
        starts.push(bytes.len() as i64);
        let mut index = body.range(block).start;
        for issue in issues(body.block(block)) {
            let words = match issue {
                [x, y] => encode_dual(&x.instruction, &y.instruction, &target),
                _ => encode(&issue[0].instruction, &target),
            };
            words.iter().for_each(|word| bytes.extend(word.to_le_bytes()));
            if issue[0].link != Link::None {
                links.push((index, bytes.len() - 4));
            }
            index += issue.len();
            instruction_count += 1;
        }
    }
    let relocations = resolve(&mut body, &links, &starts, &mut bytes);
    Code { bytes, relocations, registers, instruction_count, target, body }
}

/// Fills in the distances to blocks, in nodes and bytes. `links` has the linked nodes and their last dwords' offsets.
fn resolve(body: &mut Body, links: &[(usize, usize)], starts: &[i64], bytes: &mut [u8]) -> Vec<Relocation> {
    let (mut relocations, mut program_counter) = (Vec::new(), 0);
    for &(index, offset) in links {
        let (node, place) = (&mut body.nodes[index], offset as i64);
        let mut relocate = |address: u32, relative, entry| {
            let address = body.addresses[address as usize];
            let kind = if address.is_entry { entry } else { relative };
            let addend = i64::from(address.addend) + place - program_counter;
            relocations.push(Relocation { offset: offset as u32, symbol: address.symbol, addend, kind });
        };
        match node.link {
            Link::None => {}
            Link::ProgramCounter => program_counter = place + 4,
            Link::AddressLow(address) => relocate(address, RelocationKind::RelativeLow, RelocationKind::EntryLow),
            Link::AddressHigh(address) => relocate(address, RelocationKind::RelativeHigh, RelocationKind::EntryHigh),
            Link::Branch(block) => {
                let dwords =
                    i16::try_from((starts[block as usize] - place - 4) / 4).expect("branches have been relaxed");
                node.instruction.modifiers = node.instruction.modifiers.with_immediate(dwords as u16);
                bytes[offset..offset + 2].copy_from_slice(&dwords.to_le_bytes());
            }
            Link::FarBlock(block) => {
                let distance = (starts[block as usize] - program_counter) as u32;
                node.instruction.uses[1] = Operand::Literal(distance);
                bytes[offset..offset + 4].copy_from_slice(&distance.to_le_bytes());
            }
        }
    }
    relocations
}

impl Code {
    /// Puts `instructions` in front, as they are, in a block of their own.
    pub(crate) fn prepend(&mut self, instructions: &[Instruction]) {
        if instructions.is_empty() {
            return;
        }
        let (target, Body { nodes, bounds, .. }) = (self.target, &mut self.body);
        let words = instructions.iter().flat_map(|instruction| encode(instruction, &target).to_vec());
        let bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
        self.relocations.iter_mut().for_each(|relocation| relocation.offset += bytes.len() as u32);
        self.bytes.splice(..0, bytes);
        for node in nodes.iter_mut() {
            if let Link::Branch(block) | Link::FarBlock(block) = &mut node.link {
                *block += 1;
            }
        }
        nodes.splice(..0, instructions.iter().map(|&instruction| Node::new(instruction, target.wave)));
        bounds.iter_mut().for_each(|bound| *bound += instructions.len() as u32);
        bounds.insert(0, 0);
    }

    /// The final instructions in order, with the halves of a pair one after the other.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.body.nodes.iter().map(|node| &node.instruction)
    }

    /// The code as lines of assembly. A label is `label_prefix` and a number. `symbol_name` gives a symbol as the
    /// assembler takes it, in quotes if it needs them.
    pub fn assembly<S: Display>(&self, label_prefix: &str, symbol_name: impl Fn(u32) -> S) -> impl Display {
        fmt::from_fn(move |f| self.lines(label_prefix, &symbol_name, |_, line| write!(f, "{line}")))
    }

    /// The same text line by line, each with where it comes from. What the passes added goes with what came before.
    pub fn assembly_lines<S: Display>(
        &self,
        label_prefix: &str,
        symbol_name: impl Fn(u32) -> S,
    ) -> Vec<(Origin, String)> {
        let mut lines = Vec::new();
        let written = self.lines(label_prefix, &symbol_name, |origin, line| {
            lines.push((origin, line.to_string()));
            Ok(())
        });
        written.expect("a string takes any text");
        lines
    }

    /// The offset of each instruction that comes from another place in the input than the one before, with that place.
    pub fn positions(&self) -> impl Iterator<Item = (u32, Position)> {
        let (mut offset, mut last) = (0, Position::UNKNOWN);
        issues(&self.body.nodes).filter_map(move |issue| {
            let (start, position) = (offset, issue[0].origin.position);
            offset += 4 * size(issue, &self.target);
            (position != Position::UNKNOWN && std::mem::replace(&mut last, position) != position)
                .then_some((start, position))
        })
    }

    fn lines<S: Display>(
        &self,
        label_prefix: &str,
        symbol_name: &impl Fn(u32) -> S,
        mut line: impl FnMut(Origin, &dyn Display) -> fmt::Result,
    ) -> fmt::Result {
        let mut relocations = self.relocations.iter().map(|relocation| (symbol_name(relocation.symbol), relocation));
        for (block, is_target) in self.body.branch_targets().into_iter().enumerate() {
            let nodes = self.body.block(block);
            let mut label = nodes.iter().find_map(|node| node.origin.label);
            if is_target {
                line(Origin { label, ..Origin::default() }, &format_args!("{label_prefix}{block}:\n"))?;
            }
            for issue in issues(nodes) {
                label = issue[0].origin.label.or(label);
                let is_relocated = matches!(issue[0].link, Link::AddressLow(_) | Link::AddressHigh(_));
                let relocation = is_relocated.then(|| relocations.next()).flatten();
                line(
                    Origin { label, ..issue[0].origin },
                    &fmt::from_fn(|f| self.write_line(f, issue, label_prefix, relocation.as_ref())),
                )?;
            }
        }
        Ok(())
    }

    fn write_line(
        &self,
        f: &mut fmt::Formatter,
        issue: &[Node],
        label_prefix: &str,
        relocation: Option<&(impl Display, &Relocation)>,
    ) -> fmt::Result {
        let Node { instruction, link, .. } = &issue[0];
        let (text, name) = (instruction.display(&self.target), instruction.opcode.info().name());
        match (link, issue, relocation) {
            (Link::Branch(block), ..) => writeln!(f, "\t{name} {label_prefix}{block}"),
            (Link::FarBlock(block), ..) => writeln!(f, "\t{text} ; to {label_prefix}{block}"),
            (.., Some((symbol, relocation))) => {
                let register = instruction.defs[0].display(1, ValueType::B32);
                writeln!(
                    f,
                    "\t{name} {register}, {register}, {symbol}@{}{:+}",
                    relocation.kind.specifier(),
                    relocation.addend
                )
            }
            (_, [_, y], _) => writeln!(f, "\t{text} :: {}", y.instruction.display(&self.target)),
            _ => writeln!(f, "\t{text}"),
        }
    }
}
