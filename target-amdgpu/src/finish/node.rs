//! An instruction together with the registers that it touches, worked out once for all passes.

use std::ops::{BitOr, Range};

use gpuc_isa_amdgpu::{Form, Instruction, Opcode, Operand, Properties, SdwaUnused, Special, Unit, WaveSize};

use super::lds_loads::Tracking;
use super::program::Origin;

/// A set of scalar registers: a bit for each numbered one, then the special ones.
pub(super) type Scalars = u128;

pub(super) const NUMBERED: Scalars = (1 << 106) - 1;
pub(super) const VCC: Scalars = 3 << 106;
pub(super) const EXEC: Scalars = 3 << 108;
pub(super) const M0: Scalars = 1 << 110;
pub(super) const SCC: Scalars = 1 << 111;

/// The number of the first accumulation register in a [`Span`].
pub(super) const FIRST_AGPR: usize = 256;
pub(super) const VECTOR_REGISTERS: usize = 512;

pub(super) fn scalars(operand: Operand, dwords: u8) -> Scalars {
    let first = match operand {
        Operand::Sgpr(first) => first.into(),
        Operand::Special(Special::VccLo) => VCC.trailing_zeros(),
        Operand::Special(Special::VccHi) => VCC.trailing_zeros() + 1,
        Operand::Special(Special::ExecLo) => EXEC.trailing_zeros(),
        Operand::Special(Special::ExecHi) => EXEC.trailing_zeros() + 1,
        Operand::Special(Special::M0) => return M0,
        Operand::Special(Special::Scc) => return SCC,
        _ => return 0,
    };
    Scalars::from((1u32 << dwords) - 1) << first
}

/// Gives the vector registers of an operand, and adds its scalar ones to `set`.
#[inline]
fn registers(operand: Operand, dwords: u8, set: &mut Scalars) -> Span {
    let span = |first: u16| Span { first, end: first + u16::from(dwords) };
    match operand {
        Operand::Vgpr(first) => return span(first.into()),
        Operand::Agpr(first) => return span(FIRST_AGPR as u16 + u16::from(first)),
        Operand::Sgpr(_) | Operand::Special(_) => *set |= scalars(operand, dwords),
        _ => {}
    }
    Span::default()
}

/// A run of vector or accumulation registers. It may be empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Span {
    first: u16,
    end: u16,
}

impl Span {
    pub fn registers(self) -> Range<usize> {
        self.first.into()..self.end.into()
    }

    pub fn is_empty(self) -> bool {
        self.end == 0
    }

    pub fn overlaps(self, other: Self) -> bool {
        (self.first < other.end) & (other.first < self.end)
    }

    /// The registers modulo 128.
    fn folded(self) -> u128 {
        /// For each number, the XOR of the bits of all registers below it. A span is the difference of its two ends.
        static FLIPPED_BELOW: [u128; 256] = {
            let (mut sets, mut number) = ([0; 256], 1);
            while number < sets.len() {
                sets[number] = sets[number - 1] ^ 1 << ((number - 1) % 128);
                number += 1;
            }
            sets
        };
        FLIPPED_BELOW[usize::from(self.first) % 256] ^ FLIPPED_BELOW[usize::from(self.end) % 256]
    }
}

/// What an instruction refers to that is not known until the code is laid out or linked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    None,
    /// A short branch to a block.
    Branch(u32),
    /// `s_getpc_b64`: the distances in the links that follow count from its end.
    ProgramCounter,
    /// The literal is the low half of the distance to a block.
    FarBlock(u32),
    /// The literal is half of the distance to one of the body's addresses.
    AddressLow(u32),
    AddressHigh(u32),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub instruction: Instruction,
    pub link: Link,
    pub tracking: Tracking,
    pub origin: Origin,
    pub unit: Unit,
    pub properties: Properties,
    /// With those that the instruction does not name.
    pub scalar_reads: Scalars,
    pub scalar_writes: Scalars,
    /// By use. DPP and SDWA have at most three, and a destination that they partly keep is in the fourth place.
    pub vector_reads: [Span; 5],
    pub vector_writes: [Span; 2],
}

impl Node {
    pub fn new(instruction: Instruction, wave: WaveSize) -> Self {
        let mut node = Self::without_operands(instruction, wave);
        node.note_operands(wave);
        node
    }

    /// Like pushing a new node, but it is completed where it will stay, which is much quicker.
    #[inline(always)]
    pub fn append<'a>(nodes: &'a mut Vec<Self>, instruction: &Instruction, wave: WaveSize) -> &'a mut Self {
        let node = nodes.push_mut(Self::without_operands(*instruction, wave));
        node.note_operands(wave);
        node
    }

    #[inline(always)]
    fn without_operands(instruction: Instruction, wave: WaveSize) -> Self {
        let info = instruction.opcode.info();
        let [scalar_reads, scalar_writes] = implied(info.properties, wave);
        let (link, origin, unit, properties) = (Link::None, Origin::default(), info.unit, info.properties);
        let (vector_reads, vector_writes) = Default::default();
        Self {
            instruction,
            link,
            tracking: Tracking::Usual,
            origin,
            unit,
            properties,
            scalar_reads,
            scalar_writes,
            vector_reads,
            vector_writes,
        }
    }

    #[inline(always)]
    fn note_operands(&mut self, wave: WaveSize) {
        let (instruction, info) = (&self.instruction, self.instruction.opcode.info());
        for (index, span) in self.vector_reads.iter_mut().enumerate().take(info.uses().len()) {
            *span = registers(instruction.uses[index], instruction.use_dwords(index, wave), &mut self.scalar_reads);
        }
        for ((span, &operand), info) in self.vector_writes.iter_mut().zip(&instruction.defs).zip(info.defs()) {
            *span = registers(operand, info.dwords(wave), &mut self.scalar_writes);
        }
        let preserves = instruction.form == Form::Sdwa && instruction.modifiers.dst_unused() == SdwaUnused::Preserve;
        if preserves || instruction.form.is_dpp() {
            self.vector_reads[3] = self.vector_writes[0];
        }
    }

    /// A SOPP instruction. A branch on VCC is taken to read both of its halves.
    pub fn control(opcode: Opcode, immediate: u16) -> Self {
        Self::new(Instruction::control(opcode, immediate), WaveSize::Wave64)
    }

    pub fn linked(self, link: Link) -> Self {
        Self { link, ..self }
    }

    pub fn opcode(&self) -> Opcode {
        self.instruction.opcode
    }

    /// Whether the opcode has any of these properties.
    pub fn has(&self, properties: Properties) -> bool {
        self.properties.intersects(properties)
    }

    /// Changes the instruction to one that touches the same registers, perhaps with its first two uses exchanged.
    pub fn respell(&mut self, instruction: Instruction) {
        if instruction.uses[0] != self.instruction.uses[0] {
            self.vector_reads.swap(0, 1);
        }
        self.properties = instruction.opcode.info().properties;
        self.instruction = instruction;
    }

    /// A call or a return. Long branches look the same, but are made last.
    pub fn leaves_function(&self) -> bool {
        matches!(self.opcode(), Opcode::SSwappcB64 | Opcode::SSetpcB64)
    }

    pub fn is_valu(&self) -> bool {
        self.unit == Unit::VectorAlu
    }

    /// Whether the instruction goes through the caches, which LDS accesses do not.
    pub fn is_memory(&self) -> bool {
        matches!(self.unit, Unit::ScalarMemory | Unit::VectorMemory)
    }

    pub fn reads(&self, span: Span) -> bool {
        self.vector_reads.iter().fold(false, |any, read| any | read.overlaps(span))
    }

    /// Whether a use other than the one at `index` overlaps `span`.
    pub fn reads_beside(&self, index: usize, span: Span) -> bool {
        self.vector_reads.iter().enumerate().any(|(place, read)| place != index && read.overlaps(span))
    }

    pub fn writes(&self, span: Span) -> bool {
        self.vector_writes.iter().any(|written| written.overlaps(span))
    }

    /// Whether the instruction may change places with others that it does not depend on.
    pub fn is_movable(&self) -> bool {
        matches!(self.unit, Unit::ScalarAlu | Unit::VectorAlu)
            && self.link == Link::None
            && !self.has(Properties::MATRIX)
            && !self.is_barrier()
    }

    /// Whether no instruction may move past this one.
    pub fn is_barrier(&self) -> bool {
        self.unit == Unit::Control
            || self.has(Properties::SIDE_EFFECTS)
            || self.opcode() == Opcode::SWaitcntVscnt
            // Accesses read it without naming it.
            || matches!(self.instruction.defs[0], Operand::Special(Special::FlatScratchLo | Special::FlatScratchHi))
    }

    pub fn accesses(&self) -> Accesses {
        let fold = |spans: &[Span]| spans.iter().map(|span| span.folded()).fold(0, BitOr::bitor);
        Accesses {
            reads: [self.scalar_reads, fold(&self.vector_reads)],
            writes: [self.scalar_writes, fold(&self.vector_writes)],
        }
    }
}

/// Moves the last node to the front.
pub(super) fn hoist(nodes: &mut [Node]) {
    if let [.., _, last] = *nodes {
        nodes.copy_within(..nodes.len() - 1, 1);
        nodes[0] = last;
    }
}

/// The scalar registers that an opcode reads and writes without naming them.
#[inline]
fn implied(properties: Properties, wave: WaveSize) -> [Scalars; 2] {
    // They all lie in the upper half of the set.
    let implied =
        |property, registers: Scalars| if properties.contains(property) { (registers >> 64) as u64 } else { 0 };
    let vcc = if wave == WaveSize::Wave32 { VCC & VCC >> 1 } else { VCC };
    let reads = implied(Properties::READS_SCC, SCC)
        | implied(Properties::READS_VCC, vcc)
        | implied(Properties::READS_EXEC, EXEC)
        | implied(Properties::READS_M0, M0);
    let writes = implied(Properties::WRITES_SCC, SCC)
        | implied(Properties::WRITES_EXEC, EXEC)
        | implied(Properties::WRITES_M0, M0);
    [Scalars::from(reads) << 64, Scalars::from(writes) << 64]
}

/// The scalar and the vector registers that some instructions touch. Vector registers 128 apart count as one.
#[derive(Clone, Copy, Default)]
pub(super) struct Accesses {
    reads: [u128; 2],
    writes: [u128; 2],
}

impl Accesses {
    pub fn add(&mut self, other: &Self) {
        for file in 0..2 {
            self.reads[file] |= other.reads[file];
            self.writes[file] |= other.writes[file];
        }
    }

    pub fn is_empty(&self) -> bool {
        (self.reads, self.writes) == ([0; 2], [0; 2])
    }

    pub fn writes_only(self) -> Self {
        Self { reads: [0; 2], ..self }
    }

    /// Whether the order of the two matters.
    pub fn conflicts(&self, other: &Self) -> bool {
        let shared = |file: usize| {
            self.writes[file] & (other.reads[file] | other.writes[file]) | self.reads[file] & other.writes[file]
        };
        shared(0) | shared(1) != 0
    }
}
