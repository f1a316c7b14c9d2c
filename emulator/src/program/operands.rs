//! Which registers an instruction reads and writes, checked against those that the descriptor declares.

use gpuc_isa_amdgpu::{
    Features, HazardRules, Instruction, Operand, Properties, RegisterCounts, Special, Target, ValueType,
};

use crate::error::Checked;
use crate::wave::Register;
use crate::{FaultKind, address};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Register(Register),
    Constant(u64),
    /// Reads as 0 and drops what is written.
    Nowhere,
}

impl Place {
    pub fn vector(self) -> Option<Register> {
        if let Self::Register(register) = self { register.is_vector().then_some(register) } else { None }
    }

    /// The register so many dwords further on. Any other place stays as it is.
    pub fn plus(self, dwords: usize) -> Self {
        if let Self::Register(register) = self { Self::Register(register.plus(dwords)) } else { self }
    }
}

/// A run of registers that an instruction reads or writes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub first: Register,
    pub count: u8,
    /// The position among the instruction's uses or definitions, unless the operand is implied.
    pub position: Option<u8>,
    /// It is read as a lane mask.
    pub is_mask: bool,
    /// Which half of a vector register it is, if it is only one.
    pub half: Option<u8>,
}

impl Use {
    pub fn registers(self) -> impl Iterator<Item = Register> {
        (self.first.0..self.first.0 + u16::from(self.count)).map(Register)
    }

    /// Each half register that it covers, numbered from twice the register's number.
    pub fn halves(self) -> std::ops::Range<usize> {
        let first = 2 * self.first.index() + usize::from(self.half.unwrap_or(0));
        first..first + if self.half.is_some() { 1 } else { 2 * usize::from(self.count) }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first < other.first.plus(other.count.into()) && other.first < self.first.plus(self.count.into())
    }
}

pub(crate) struct Operands {
    pub defs: [Place; 2],
    pub uses: [Place; 5],
    pub reads: Vec<Use>,
    pub writes: Vec<Use>,
}

impl Operands {
    pub fn resolve(instruction: &Instruction, target: &Target, declared: RegisterCounts) -> Checked<Self> {
        let (info, wave) = (instruction.opcode.info(), target.wave);
        let mut operands =
            Self { defs: [Place::Nowhere; 2], uses: [Place::Nowhere; 5], reads: Vec::new(), writes: Vec::new() };
        let names_halves = target.has(Features::REGISTER_HALVES);
        let half =
            |ty: ValueType, bit| (names_halves && ty.is_half()).then_some(instruction.modifiers.op_sel() >> bit & 1);
        for (index, operand) in info.defs().iter().enumerate() {
            let count = instruction.def_dwords(index, wave);
            operands.defs[index] = place(instruction.defs[index], count, operand.ty, declared)?;
            if let Place::Register(first) = operands.defs[index] {
                operands.writes.push(Use {
                    first,
                    count,
                    position: Some(index as u8),
                    is_mask: false,
                    half: half(operand.ty, 3),
                });
            }
        }
        for (index, operand) in info.uses().iter().enumerate() {
            let count = instruction.use_dwords(index, wave);
            operands.uses[index] = place(instruction.uses[index], count, operand.ty, declared)?;
            // A load into half a register does not read the other half until its data arrives.
            let merges_later =
                operand.tied && info.properties & (Properties::LOADS | Properties::ATOMIC) == Properties::LOADS;
            if let (Place::Register(first), false) = (operands.uses[index], merges_later) {
                operands.reads.push(Use {
                    first,
                    count,
                    position: Some(index as u8),
                    is_mask: operand.ty == ValueType::Mask,
                    half: half(operand.ty, if operand.tied { 3 } else { index }),
                });
            }
        }
        operands.add_implied(info.properties, target);
        Ok(operands)
    }

    fn add_implied(&mut self, properties: Properties, target: &Target) {
        let implied = |first: Register| {
            let count = if first == Register::M0 { 1 } else { target.wave.mask_dwords() };
            Use { first, count, position: None, is_mask: first == Register::VCC, half: None }
        };
        let reads = [(Properties::READS_VCC, Register::VCC), (Properties::READS_M0, Register::M0)];
        let writes = [(Properties::WRITES_EXEC, Register::EXEC), (Properties::WRITES_M0, Register::M0)];
        for (list, table) in [(&mut self.reads, reads), (&mut self.writes, writes)] {
            list.extend(
                table.iter().filter(|(property, _)| properties.contains(*property)).map(|&(_, first)| implied(first)),
            );
        }
        // Only CDNA has hazards that depend on who wrote exec.
        if target.processor.hazards != HazardRules::Rdna
            && properties.intersects(Properties::READS_EXEC | Properties::IGNORES_EXEC)
        {
            self.reads.push(implied(Register::EXEC));
        }
    }
}

fn place(operand: Operand, count: u8, ty: ValueType, declared: RegisterCounts) -> Checked<Place> {
    let vectors = u32::from(Register::FIRST_VECTOR.0);
    let (prefix, number, base, limit) = match operand {
        Operand::Sgpr(number) => ('s', number, 0, declared.sgprs),
        Operand::Vgpr(number) => ('v', number, vectors, declared.vgprs),
        Operand::Agpr(number) => ('a', number, vectors + declared.vgprs, declared.agprs),
        Operand::Special(special) => return special_place(special, count),
        _ => return Ok(operand.constant_bits(ty).map_or(Place::Nowhere, Place::Constant)),
    };
    let end = u32::from(number) + u32::from(count);
    if end > limit {
        let last = end - 1;
        return Err(
            FaultKind::UndeclaredRegister.because(format_args!("{prefix}{last}, but the descriptor allows {limit}"))
        );
    }
    Ok(Place::Register(Register((base + u32::from(number)) as u16)))
}

fn special_place(special: Special, count: u8) -> Checked<Place> {
    let limit = |base: u64| Place::Constant(base | u64::from(u32::MAX));
    Ok(match (special, count) {
        (Special::Null, _) => Place::Nowhere,
        (Special::VccLo, ..=2) => Place::Register(Register::VCC),
        (Special::VccHi, 1) => Place::Register(Register::VCC.plus(1)),
        (Special::ExecLo, ..=2) => Place::Register(Register::EXEC),
        (Special::ExecHi, 1) => Place::Register(Register::EXEC.plus(1)),
        (Special::M0, 1) => Place::Register(Register::M0),
        (Special::Ttmp7, 1) => Place::Register(Register::TRAP.plus(7)),
        (Special::Ttmp8, 1) => Place::Register(Register::TRAP.plus(8)),
        (Special::Ttmp9, 1) => Place::Register(Register::TRAP.plus(9)),
        (Special::FlatScratchLo, 1) => Place::Register(Register::FLAT_SCRATCH),
        (Special::FlatScratchHi, 1) => Place::Register(Register::FLAT_SCRATCH.plus(1)),
        (Special::Scc, 1) => Place::Register(Register::SCC),
        (Special::SharedBase, ..=2) => Place::Constant(address::SHARED_APERTURE),
        (Special::PrivateBase, ..=2) => Place::Constant(address::PRIVATE_APERTURE),
        (Special::SharedLimit, ..=2) => limit(address::SHARED_APERTURE),
        (Special::PrivateLimit, ..=2) => limit(address::PRIVATE_APERTURE),
        _ => return Err(FaultKind::Unsupported.because(format_args!("{special:?} as an operand of {count} dwords"))),
    })
}

pub(super) fn name(register: Register, declared: RegisterCounts) -> String {
    let number = u32::from(register.0.wrapping_sub(Register::FIRST_VECTOR.0));
    match register {
        _ if register.is_vector() && number < declared.vgprs => format!("v{number}"),
        _ if register.is_vector() => format!("a{}", number - declared.vgprs),
        _ if register.is_exec() => "exec".into(),
        _ if register < Register::VCC => format!("s{}", register.0),
        Register::M0 => "m0".into(),
        Register::SCC => "scc".into(),
        _ if register >= Register::FLAT_SCRATCH => "flat_scratch".into(),
        _ if register >= Register::TRAP => format!("ttmp{}", register.0 - Register::TRAP.0),
        _ => "vcc".into(),
    }
}
