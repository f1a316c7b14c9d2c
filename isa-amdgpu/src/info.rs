//! What a row of the instruction table says.

use bitflags::bitflags;

use crate::{Features, Generation, Opcode, WaveSize};

/// A layout of instruction bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Mfma,
    Ds,
    Flat,
    Global,
    Scratch,
    Mubuf,
}

/// The part of the processor that runs an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// SOPP: branches, waits, barriers and the like.
    Control,
    ScalarAlu,
    ScalarMemory,
    /// Matrix operations included.
    VectorAlu,
    Lds,
    VectorMemory,
}

impl Format {
    pub const fn unit(self) -> Unit {
        match self {
            Self::Sopp => Unit::Control,
            Self::Sop1 | Self::Sop2 | Self::Sopk | Self::Sopc => Unit::ScalarAlu,
            Self::Smem => Unit::ScalarMemory,
            Self::Vop1 | Self::Vop2 | Self::Vopc | Self::Vop3 | Self::Vop3p | Self::Mfma => Unit::VectorAlu,
            Self::Ds => Unit::Lds,
            Self::Flat | Self::Global | Self::Scratch | Self::Mubuf => Unit::VectorMemory,
        }
    }

    /// The size without a literal, a DPP or SDWA dword, or the third dword of gfx12's vector memory formats.
    pub const fn dwords(self) -> u8 {
        if self.is_e32() || matches!(self.unit(), Unit::ScalarAlu | Unit::Control) { 1 } else { 2 }
    }

    /// Whether this is one of the 32-bit vector formats.
    pub const fn is_e32(self) -> bool {
        matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc)
    }
}

/// How an operand's bits are read. It decides what a constant means and whether `neg` and `abs` apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueType {
    B16,
    F16,
    Bf16,
    /// A 32-bit integer, or each dword of a longer tuple.
    B32,
    F32,
    /// 64 bits, of which a literal is the low half, extended with zeros.
    B64,
    /// 64 bits, of which a literal is the low half, extended with its sign.
    I64,
    /// A literal is the high half.
    F64,
    PackedB16,
    PackedF16,
    PackedBf16,
    /// Two dwords. A constant is the low one, so only `op_sel_hi` = 0 gives it to both halves.
    PackedF32,
    /// A bit for each lane.
    Mask,
}

impl ValueType {
    pub const fn is_float(self) -> bool {
        !matches!(self, Self::B16 | Self::B32 | Self::B64 | Self::I64 | Self::PackedB16 | Self::Mask)
    }

    /// Whether the value takes half a register.
    pub const fn is_half(self) -> bool {
        matches!(self, Self::B16 | Self::F16 | Self::Bf16)
    }
}

bitflags! {
    /// What an operand may be, in the most general form and before a processor's limits.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Files: u8 {
        /// Scalar and special registers.
        const SCALAR = 1;
        const VECTOR = 1 << 1;
        const ACCUMULATION = 1 << 2;
        const INLINE = 1 << 3;
        const LITERAL = 1 << 4;
        /// The operand may be left out.
        const NONE = 1 << 5;
    }
}

/// One definition or use of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OperandInfo {
    pub ty: ValueType,
    pub files: Files,
    /// The use has no field of its own: it starts at the same register as the first definition.
    pub tied: bool,
    pub(crate) wave32_dwords: u8,
    pub(crate) wave64_dwords: u8,
}

impl OperandInfo {
    /// The width in registers. An address can differ from it: see [`crate::Instruction::use_dwords`].
    #[inline]
    pub const fn dwords(&self, wave: WaveSize) -> u8 {
        match wave {
            WaveSize::Wave32 => self.wave32_dwords,
            WaveSize::Wave64 => self.wave64_dwords,
        }
    }

    const fn or_files(self, usual: Files) -> Self {
        if self.files.is_empty() { Self { files: usual, ..self } } else { self }
    }
}

bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u32 {
        const READS_SCC = 1;
        const WRITES_SCC = 1 << 1;
        /// Reads VCC without naming it. Carries and conditions are operands instead.
        const READS_VCC = 1 << 2;
        const READS_EXEC = 1 << 3;
        const WRITES_EXEC = 1 << 4;
        const READS_M0 = 1 << 5;
        const WRITES_M0 = 1 << 6;
        /// The first two uses can be exchanged.
        const COMMUTES = 1 << 7;
        const LOADS = 1 << 8;
        const STORES = 1 << 9;
        /// Also loads and stores.
        const ATOMIC = 1 << 10;
        /// Has an effect that its operands and the other properties do not show.
        const SIDE_EFFECTS = 1 << 11;
        /// Jumps by the signed number of dwords in its immediate, counted from the next instruction.
        const BRANCHES = 1 << 12;
        const TRANSCENDENTAL = 1 << 13;
        /// MFMA, SMFMAC or WMMA.
        const MATRIX = 1 << 14;
        /// An MFMA with f32 factors.
        const SINGLE_MATRIX = 1 << 15;
        /// An MFMA with f64 factors.
        const DOUBLE_MATRIX = 1 << 16;
        /// The result may not overlap a source, except that it may be exactly a tied use or a matrix's addend.
        const EARLY_CLOBBER = 1 << 17;
        /// Reads or writes other lanes than its own, which may be inactive. So does every DPP form.
        const CROSSES_LANES = 1 << 18;
        /// A vector instruction that runs whatever exec holds.
        const IGNORES_EXEC = 1 << 19;
        /// Running it when no lane is active changes nothing but its own definitions, and cannot fault.
        const HARMLESS_WITH_EMPTY_EXEC = 1 << 20;
        /// Takes the `clamp` modifier.
        const CLAMPS = 1 << 21;
        /// Takes the `omod` modifier.
        const SCALES = 1 << 22;
        /// A VOP3 instruction that takes `op_sel` on CDNA. On RDNA, every 16-bit operand does.
        const OP_SEL = 1 << 23;
        /// `v_fma_mix`: a source whose `op_sel_hi` bit is set is the f16 that `op_sel` picks. `abs` applies.
        const MIXED = 1 << 24;
        /// A VOP1 or VOP2 instruction with no VOP3 form.
        const E32_ONLY = 1 << 25;
        /// An LDS access with two 8-bit offsets, counted in elements.
        const TWO_OFFSETS = 1 << 26;
        /// A load that writes to LDS and no register. Each lane has a slot after M0 plus the instruction's offset.
        const INTO_LDS = 1 << 27;
        /// Takes the `immediate` modifier. In `v_bitop3` that is the truth table.
        const IMMEDIATE = 1 << 28;
        /// A dot product.
        const DOT = 1 << 29;
        /// Can be half of a VOPD pair.
        const PAIRS = 1 << 30;
        /// An MFMA whose `cbsz` and `blgp` name the formats of its factors, and so their widths.
        const NAMES_FORMATS = 1 << 31;
    }
}

/// How one generation spells an opcode.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Encoding {
    /// The shortest format.
    pub format: Format,
    /// The value of that format's opcode field.
    pub number: u16,
}

/// A row of the instruction table. It holds no pointer, so that loading the program need not relocate the table.
#[derive(Debug)]
#[non_exhaustive]
pub struct OpcodeInfo {
    pub(crate) opcode: Opcode,
    /// The format in the first generation that has the opcode. Only VOP2 and VOP3 trade opcodes between generations.
    pub format: Format,
    pub unit: Unit,
    pub properties: Properties,
    /// A bit for each operand, the definitions first, that may be a vector or an accumulation register.
    pub in_either_vector_file: u8,
    pub(crate) passes: u8,
    /// With one of these, it takes twice the passes.
    pub(crate) slowed_by: Features,
    pub(crate) needs: Features,
    pub(crate) swapped: Option<Opcode>,
    /// The opcode whose number this one may share, and whose row it follows.
    pub(crate) variant_of: Option<Opcode>,
    /// The bits of `op_sel` with which a conversion picks a part of its source or of its result.
    pub(crate) selects: u8,
    pub(crate) def_count: u8,
    pub(crate) use_count: u8,
    pub(crate) named_use_count: u8,
    pub(crate) defs: [OperandInfo; 2],
    pub(crate) uses: [OperandInfo; 5],
    pub(crate) encodings: [Option<Encoding>; Generation::ALL.len()],
}

/// A generation's entry in a row: its format if that differs, and its number.
type Spelling = (&'static [Generation], Option<Format>, u16);

impl OpcodeInfo {
    /// The mnemonic that the variant is named after.
    pub fn name(&self) -> &'static str {
        self.opcode.spelling(None)
    }

    #[inline]
    pub fn defs(&self) -> &[OperandInfo] {
        &self.defs[..usize::from(self.def_count)]
    }

    #[inline]
    pub fn uses(&self) -> &[OperandInfo] {
        &self.uses[..usize::from(self.use_count)]
    }

    /// The index of the use that shares the first definition's register. It is always the last use.
    #[inline]
    pub fn tied_use(&self) -> Option<usize> {
        (self.named_use_count < self.use_count).then_some(self.named_uses())
    }

    /// The use that a matrix instruction adds its product to.
    #[inline]
    pub fn addend(&self) -> usize {
        self.tied_use().unwrap_or(2)
    }

    /// Whether this is an MFMA with a scale for each factor. They are its last two uses, in two dwords of their own.
    #[inline]
    pub fn has_scales(&self) -> bool {
        self.use_count == 5
    }

    /// Whether this is a conversion that replaces a part of its destination.
    #[inline]
    pub fn converts_into_part(&self) -> bool {
        self.selects & 0b1000 != 0
    }

    /// How many uses are not tied.
    #[inline]
    pub(crate) fn named_uses(&self) -> usize {
        self.named_use_count.into()
    }

    /// The use in the second source field. In `fmamk` the literal comes before it.
    #[inline]
    pub(crate) fn second_source(&self) -> usize {
        if self.uses[1].files == Files::LITERAL { 2 } else { 1 }
    }

    /// The bits of `op_sel_hi` that mean something. The encoding has ones in the others.
    #[inline]
    pub(crate) fn op_sel_hi_bits(&self) -> u8 {
        let packed_result = self.defs[0].ty == self.uses[0].ty && self.uses[0].ty != ValueType::B32;
        let selects = packed_result || self.properties.contains(Properties::MIXED);
        if selects { (1 << self.named_uses()) - 1 } else { 0 }
    }

    /// Whether an operand other than a mask takes several registers.
    pub(crate) fn has_wide_operand(&self) -> bool {
        self.defs().iter().chain(self.uses()).any(|operand| operand.wave32_dwords > 1)
    }

    /// Completes a row with all that follows from its format.
    pub(crate) const fn new(
        opcode: Opcode,
        format: Format,
        defs: &[OperandInfo],
        uses: &[OperandInfo],
        properties: Properties,
        spellings: &[Spelling],
    ) -> Self {
        let unit = format.unit();
        let home = if matches!(unit, Unit::ScalarAlu) { Files::SCALAR } else { Files::VECTOR };
        let source = if properties.contains(Properties::MATRIX) {
            home.union(Files::INLINE)
        } else {
            home.union(Files::SCALAR).union(Files::INLINE).union(Files::LITERAL)
        };
        Self {
            opcode,
            format,
            unit,
            properties: implied_properties(format, properties),
            in_either_vector_file: in_either_vector_file(defs) | in_either_vector_file(uses) << defs.len(),
            passes: 0,
            slowed_by: Features::empty(),
            needs: Features::empty(),
            swapped: None,
            variant_of: None,
            selects: 0,
            def_count: defs.len() as u8,
            use_count: uses.len() as u8,
            named_use_count: uses.len() as u8 - matches!(uses, [.., last] if last.tied) as u8,
            defs: operands(defs, home, home),
            uses: operands(uses, source, home),
            encodings: encodings(format, spellings),
        }
    }
}

const fn operands<const N: usize>(listed: &[OperandInfo], usual: Files, home: Files) -> [OperandInfo; N] {
    let absent =
        OperandInfo { ty: ValueType::B32, files: Files::NONE, tied: false, wave32_dwords: 0, wave64_dwords: 0 };
    let mut all = [absent; N];
    let mut index = 0;
    while index < listed.len() {
        all[index] = listed[index].or_files(if listed[index].tied { home } else { usual });
        index += 1;
    }
    all
}

const fn in_either_vector_file(operands: &[OperandInfo]) -> u8 {
    let [first, rest @ ..] = operands else { return 0 };
    first.files.contains(Files::VECTOR.union(Files::ACCUMULATION)) as u8 | in_either_vector_file(rest) << 1
}

const fn encodings(format: Format, listed: &[Spelling]) -> [Option<Encoding>; Generation::ALL.len()] {
    let mut all = [None; Generation::ALL.len()];
    let mut index = 0;
    while index < listed.len() {
        let (mut generations, own_format, number) = listed[index];
        let format = if let Some(own) = own_format { own } else { format };
        while let [generation, others @ ..] = generations {
            all[*generation as usize] = Some(Encoding { format, number });
            generations = others;
        }
        index += 1;
    }
    all
}

const fn implied_properties(format: Format, mut properties: Properties) -> Properties {
    use Properties as P;
    if matches!(format, Format::Mfma) {
        properties = properties.union(P::MATRIX);
    }
    if matches!(format, Format::Sopk) || properties.contains(P::BRANCHES) {
        properties = properties.union(P::IMMEDIATE);
    }
    if properties.contains(P::MATRIX) {
        properties = properties.union(P::CROSSES_LANES);
    }
    if properties.contains(P::INTO_LDS) {
        properties = properties.union(P::LOADS).union(P::READS_M0);
    }
    if properties.contains(P::ATOMIC) {
        properties = properties.union(P::LOADS).union(P::STORES);
    }
    let unit = format.unit();
    if matches!(unit, Unit::VectorAlu | Unit::Lds | Unit::VectorMemory) && !properties.contains(P::IGNORES_EXEC) {
        properties = properties.union(P::READS_EXEC);
    }
    let harmful = P::SIDE_EFFECTS.union(P::BRANCHES).union(P::CROSSES_LANES).union(P::READS_M0);
    if !properties.intersects(harmful) && !matches!(unit, Unit::ScalarMemory) {
        properties = properties.union(P::HARMLESS_WITH_EMPTY_EXEC);
    }
    properties
}
