//! What follows the operands.

use super::scanner::Scanner;
use super::{Parsed, immediates};
use crate::modifiers::Field;
use crate::print::{SCOPES, SDWA_SELECTS, cache_names, op_sel_sources, temporal_hints};
use crate::{
    Cache, CacheScope, DppControl, Form, Format, Modifiers, Opcode, Properties, SdwaSelect, SdwaUnused, Target, Unit,
};

/// The modifiers that share the upper half of the bits, so that an instruction has those of one family alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Sdwa,
    Dpp,
    Dpp8,
}

impl Family {
    pub fn of(form: Form) -> Option<Self> {
        match form {
            Form::Sdwa => Some(Self::Sdwa),
            Form::Dpp | Form::E64Dpp => Some(Self::Dpp),
            Form::Dpp8 | Form::E64Dpp8 => Some(Self::Dpp8),
            _ => None,
        }
    }
}

/// The DPP controls that take a number, each with its bits for the number 0 and the least number.
const ROW_CONTROLS: [(&str, u32, u32); 6] = [
    ("row_shl", 0x100, 1),
    ("row_shr", 0x110, 1),
    ("row_ror", 0x120, 1),
    ("row_share", 0x150, 0),
    ("row_newbcast", 0x150, 0),
    ("row_xmask", 0x160, 0),
];
const WAVE_CONTROLS: [&str; 4] = ["wave_shl", "wave_rol", "wave_shr", "wave_ror"];

pub(super) struct Reader<'a> {
    /// `lds` changes it.
    pub opcode: Opcode,
    target: &'a Target,
    pub modifiers: Modifiers,
    pub family: Option<Family>,
    has_dpp_control: bool,
    fetches_inactive: bool,
}

impl<'a> Reader<'a> {
    pub fn new(opcode: Opcode, target: &'a Target) -> Self {
        let info = opcode.info();
        let is_packed = info.format == Format::Vop3p && !opcode.has(Properties::MIXED);
        let modifiers = Modifiers::NONE.with_op_sel_hi(if is_packed { info.op_sel_hi_bits() } else { 0 });
        Self { opcode, target, modifiers, family: None, has_dpp_control: false, fetches_inactive: false }
    }

    pub fn read(&mut self, scanner: &mut Scanner) -> Parsed<()> {
        let (start, name) = (*scanner, scanner.word());
        let found = match self.opcode.info().unit {
            _ if !scanner.eat(":") => self.flag(name)?,
            Unit::VectorAlu => self.arithmetic(name, scanner)?,
            Unit::ScalarMemory | Unit::Lds | Unit::VectorMemory => self.memory(name, scanner)?,
            Unit::Control | Unit::ScalarAlu => None,
        };
        self.modifiers = found.map_or_else(|| start.expected("an operand or a modifier of this instruction"), Ok)?;
        Ok(())
    }

    pub fn finish(&self) -> Parsed<Modifiers> {
        if self.family == Some(Family::Dpp) && !self.has_dpp_control {
            return Err("DPP needs a control, such as `row_shr:1`".into());
        }
        Ok(if self.fetches_inactive { self.modifiers.with_fetch_inactive(true) } else { self.modifiers })
    }

    /// Gives the modifiers, with the family's defaults if it is new.
    pub fn enter(&mut self, family: Family) -> Parsed<Modifiers> {
        let (modifiers, whole) = (self.modifiers, SdwaSelect::Dword);
        let sources = modifiers.with_src0_select(whole).with_src1_select(whole);
        self.modifiers = match (self.family.replace(family), family) {
            (Some(earlier), _) if earlier != family => return Err("these modifiers do not go together".into()),
            (Some(_), _) | (None, Family::Dpp8) => modifiers,
            (None, Family::Dpp) => modifiers.with_row_mask(15).with_bank_mask(15),
            (None, Family::Sdwa) if self.opcode.info().format == Format::Vopc => sources,
            (None, Family::Sdwa) if !self.opcode.selects_destination() => sources.with_dst_select(whole),
            (None, Family::Sdwa) => sources.with_dst_select(whole).with_dst_unused(SdwaUnused::Preserve),
        };
        Ok(self.modifiers)
    }

    fn flag(&mut self, name: &str) -> Parsed<Option<Modifiers>> {
        let modifiers = self.modifiers;
        let mut caches = cache_names(self.target, self.opcode.info().unit).into_iter().flatten().zip([
            Cache::GLC,
            Cache::SLC,
            Cache::DLC,
        ]);
        Ok(Some(match name {
            "clamp" => modifiers.with_clamp(true),
            "lds"
                if let Some(load) =
                    self.opcode.into_lds().filter(|load| load.shares_number(self.target.generation())) =>
            {
                self.opcode = load;
                modifiers
            }
            "offen" => modifiers.with_offen(true),
            "idxen" => modifiers.with_idxen(true),
            "row_mirror" => self.dpp_control(0x140)?,
            "row_half_mirror" => self.dpp_control(0x141)?,
            _ => {
                return Ok(caches
                    .find(|row| row.0 == name)
                    .map(|(_, bit)| modifiers.with_cache(modifiers.cache() | bit)));
            }
        }))
    }

    fn memory(&self, name: &str, scanner: &mut Scanner) -> Parsed<Option<Modifiers>> {
        let (modifiers, unit) = (self.modifiers, self.opcode.info().unit);
        let has_scopes = unit != Unit::Lds && cache_names(self.target, unit).is_none();
        Ok(Some(match (name, self.opcode.has(Properties::TWO_OFFSETS)) {
            ("scope", _) if has_scopes => modifiers.with_scope(Field::from_field(scanner.choice(&SCOPES)?)),
            ("th", _) if has_scopes => modifiers.with_cache(temporal_hint(scanner, self.opcode)?),
            ("offset", false) if self.opcode == Opcode::DsSwizzleB32 && scanner.eat_call("swizzle") => {
                modifiers.with_offset(immediates::swizzle(scanner)? as i32)
            }
            ("offset", false) => modifiers.with_offset(offset(scanner.expression()?)?),
            ("offset0", true) => modifiers.with_offset0(scanner.bounded(255)? as u8),
            ("offset1", true) => modifiers.with_offset1(scanner.bounded(255)? as u8),
            _ => return Ok(None),
        }))
    }

    fn arithmetic(&mut self, name: &str, scanner: &mut Scanner) -> Parsed<Option<Modifiers>> {
        let (modifiers, format) = (self.modifiers, self.opcode.info().format);
        let sources = |scanner: &mut Scanner| list(scanner, 1..=3, 1).map(|bits| bits as u8);
        Ok(Some(match (name, format) {
            ("mul", _) => modifiers.with_omod(scanner.choice(&["1", "2", "4"])? as u8),
            ("div", _) => modifiers.with_omod(3 * scanner.choice(&["1", "2"])? as u8),
            ("bitop3", _) if self.opcode.has(Properties::IMMEDIATE) => {
                modifiers.with_immediate(scanner.bounded(255)? as u16)
            }
            ("byte_sel", _) if let Some(first) = self.opcode.byte_select() => {
                let byte = scanner.bounded(3)? as u8;
                modifiers.with_op_sel(if first == 0 { byte >> 1 | (byte & 1) << 1 } else { byte << first })
            }
            ("index_key", _) if self.opcode.has_index_key() => modifiers.with_op_sel(scanner.bounded(3)? as u8),
            ("op_sel", Format::Vop3p | Format::Mfma) => modifiers.with_op_sel(sources(scanner)?),
            ("op_sel", _) => modifiers.with_op_sel(match op_sel_sources(self.opcode) {
                None => list(scanner, 1..=2, 1)?,
                Some(count) => list(scanner, 1..=count + 1, 1).map(|bits| bits & !(1 << count) | bits >> count << 3)?,
            } as u8),
            ("op_sel_hi", Format::Vop3p | Format::Mfma) => modifiers.with_op_sel_hi(sources(scanner)?),
            ("neg_lo", Format::Vop3p) | ("neg", Format::Mfma) => modifiers.with_neg(sources(scanner)?),
            ("neg_hi", Format::Vop3p) => modifiers.with_neg_hi(sources(scanner)?),
            ("cbsz", Format::Mfma) => modifiers.with_cbsz(scanner.bounded(7)? as u8),
            ("abid", Format::Mfma) => modifiers.with_abid(scanner.bounded(15)? as u8),
            ("blgp", Format::Mfma) => modifiers.with_blgp(scanner.bounded(7)? as u8),
            ("dst_sel" | "dst_unused", _) if !self.opcode.selects_destination() => return Ok(None),
            ("dst_sel", _) => self.enter(Family::Sdwa)?.with_dst_select(select(scanner)?),
            ("dst_unused", _) => {
                let unused = scanner.choice(&["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"])?;
                self.enter(Family::Sdwa)?.with_dst_unused(Field::from_field(unused))
            }
            ("src0_sel", _) => self.enter(Family::Sdwa)?.with_src0_select(select(scanner)?),
            ("src1_sel", _) if self.opcode.info().named_uses() > 1 => {
                self.enter(Family::Sdwa)?.with_src1_select(select(scanner)?)
            }
            _ => return self.dpp(name, scanner),
        }))
    }

    fn dpp(&mut self, name: &str, scanner: &mut Scanner) -> Parsed<Option<Modifiers>> {
        Ok(Some(match name {
            "dpp8" => self.enter(Family::Dpp8)?.with_dpp8_lanes(list(scanner, 8..=8, 3)?),
            "fi" => {
                self.fetches_inactive = scanner.bounded(1)? == 1;
                self.modifiers
            }
            "row_mask" => self.enter(Family::Dpp)?.with_row_mask(scanner.bounded(15)? as u8),
            "bank_mask" => self.enter(Family::Dpp)?.with_bank_mask(scanner.bounded(15)? as u8),
            // Both numbers set the bit: 0 is the older spelling, for the value that a lane then reads.
            "bound_ctrl" => scanner.bounded(1).and(self.enter(Family::Dpp))?.with_bound_control(true),
            "quad_perm" => self.dpp_control(list(scanner, 4..=4, 2)?)?,
            "row_bcast" => self.dpp_control(0x142 + scanner.choice(&["15", "31"])?)?,
            _ if let Some(index) = WAVE_CONTROLS.iter().position(|&known| known == name) => {
                self.dpp_control(0x130 + 4 * index as u32 + scanner.choice(&["1"])?)?
            }
            _ if let Some(&(_, base, least)) = ROW_CONTROLS.iter().find(|row| row.0 == name) => {
                match scanner.bounded(15)? {
                    lanes if lanes < least => return Err(format!("`{name}` takes 1 to 15 lanes")),
                    lanes => self.dpp_control(base + lanes)?,
                }
            }
            _ => return Ok(None),
        }))
    }

    fn dpp_control(&mut self, bits: u32) -> Parsed<Modifiers> {
        debug_assert!(DppControl::from_bits(bits as u16).is_some());
        if std::mem::replace(&mut self.has_dpp_control, true) {
            return Err("DPP takes one control".into());
        }
        Ok(self.enter(Family::Dpp)?.with_dpp_control(bits as u16))
    }
}

pub(super) fn offset(value: i64) -> Parsed<i32> {
    value.try_into().map_err(|_| crate::Violation::Offset.to_string())
}

fn temporal_hint(scanner: &mut Scanner, opcode: Opcode) -> Parsed<Cache> {
    let (start, word) = (*scanner, scanner.word());
    let found = [CacheScope::Unit, CacheScope::System].into_iter().find_map(|scope| {
        let (kind, names) = temporal_hints(opcode, scope);
        let name = word.strip_prefix("TH_")?.strip_prefix(kind)?.strip_prefix('_')?;
        names.iter().position(|&known| known == Some(name))
    });
    found.map_or_else(
        || start.expected("a temporal hint of this access"),
        |bits| Ok(Cache::from_bits_retain(bits as u8)),
    )
}

fn select(scanner: &mut Scanner) -> Parsed<SdwaSelect> {
    scanner.choice(&SDWA_SELECTS).map(Field::from_field)
}

/// Fields of `width` bits each, as in `[1,0]`.
fn list(scanner: &mut Scanner, counts: std::ops::RangeInclusive<usize>, width: usize) -> Parsed<u32> {
    scanner.expect("[")?;
    let mut bits = 0;
    for index in 0..*counts.end() {
        if index >= *counts.start() && scanner.at("]") {
            break;
        } else if index > 0 {
            scanner.expect(",")?;
        }
        bits |= scanner.bounded((1 << width) - 1)? << (index * width);
    }
    scanner.expect("]").map(|()| bits)
}
