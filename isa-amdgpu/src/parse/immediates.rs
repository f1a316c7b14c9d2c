//! The immediates that have names for their fields: waits, delays, hardware registers, messages and swizzles.

use super::Parsed;
use super::scanner::Scanner;
use crate::print::{DELAY_CAUSES, DELAY_SKIPS};
use crate::{Features, Opcode, Target, WaitCounts};

/// The fields of `s_waitcnt_depctr`, each with its first bit and its largest value, which waits for nothing.
const DEPENDENCES: [(&str, u32, u32); 7] = [
    ("depctr_sa_sdst", 0, 1),
    ("depctr_va_vcc", 1, 1),
    ("depctr_vm_vsrc", 2, 7),
    ("depctr_hold_cnt", 7, 1),
    ("depctr_va_ssrc", 8, 1),
    ("depctr_va_sdst", 9, 7),
    ("depctr_va_vdst", 12, 15),
];

/// After `HW_REG_`: the numbers on CDNA and on RDNA.
const HARDWARE_REGISTERS: [(&str, [Option<u32>; 2]); 12] = [
    ("MODE", [Some(1); 2]),
    ("STATUS", [Some(2); 2]),
    ("TRAPSTS", [Some(3); 2]),
    ("HW_ID", [Some(4), None]),
    ("GPR_ALLOC", [Some(5); 2]),
    ("LDS_ALLOC", [Some(6); 2]),
    ("IB_STS", [Some(7); 2]),
    ("SH_MEM_BASES", [Some(15); 2]),
    ("XCC_ID", [Some(20), None]),
    ("HW_ID1", [None, Some(23)]),
    ("HW_ID2", [None, Some(24)]),
    ("SHADER_CYCLES", [None, Some(29)]),
];

/// After `MSG_`, likewise.
const MESSAGES: [(&str, [Option<u32>; 2]); 5] = [
    ("INTERRUPT", [Some(1); 2]),
    ("DEALLOC_VGPRS", [None, Some(3)]),
    ("GET_DOORBELL", [Some(10), None]),
    ("RTN_GET_DOORBELL", [None, Some(128)]),
    ("RTN_GET_REALTIME", [None, Some(131)]),
];

/// Reads a list such as `vmcnt(0) & lgkmcnt(1)`, if the opcode has one and it comes next.
pub(super) fn fields(scanner: &mut Scanner, opcode: Opcode, target: &Target) -> Parsed<Option<u16>> {
    let mut bits = match opcode {
        _ if scanner.is_done() || scanner.at_number() => return Ok(None),
        Opcode::SWaitcnt => WaitCounts::none(target).encode(target).into(),
        Opcode::SWaitcntDepctr => DEPENDENCES.iter().map(|(_, first, most)| most << first).sum(),
        Opcode::SDelayAlu => 0,
        _ => return Ok(None),
    };
    while !scanner.is_done() {
        let (start, name) = (*scanner, scanner.word());
        scanner.expect("(")?;
        bits = match (opcode, name) {
            (Opcode::SWaitcnt, "vmcnt" | "expcnt" | "lgkmcnt") => {
                let (mut counts, none) = (WaitCounts::decode(bits as u16, target), WaitCounts::none(target));
                let (count, most) = match name {
                    "vmcnt" => (&mut counts.vm, none.vm),
                    "expcnt" => (&mut counts.exp, none.exp),
                    _ => (&mut counts.lgkm, none.lgkm),
                };
                *count = scanner.bounded(most.into())? as u8;
                counts.encode(target).into()
            }
            (Opcode::SDelayAlu, "instid0") => bits | scanner.choice(&DELAY_CAUSES)?,
            (Opcode::SDelayAlu, "instskip") => bits | scanner.choice(&DELAY_SKIPS)? << 4,
            (Opcode::SDelayAlu, "instid1") => bits | scanner.choice(&DELAY_CAUSES)? << 7,
            (Opcode::SWaitcntDepctr, _)
                if let Some(&(_, first, most)) = DEPENDENCES.iter().find(|row| row.0 == name) =>
            {
                bits & !(most << first) | scanner.bounded(most)? << first
            }
            _ => return start.expected("a field of this instruction"),
        };
        scanner.expect(")")?;
        _ = scanner.eat("&") || scanner.eat("|") || scanner.eat(",");
    }
    Ok(Some(bits as u16))
}

/// Reads `hwreg(...)` or `sendmsg(...)`, if one comes next.
pub(super) fn symbolic(scanner: &mut Scanner, target: &Target) -> Parsed<Option<u32>> {
    let bits = if scanner.eat_call("hwreg") {
        let register = name_or_number(scanner, ("HW_REG_", &HARDWARE_REGISTERS), 63, target)?;
        let (first, count) = if scanner.eat(",") { (scanner.bounded(31)?, argument(scanner, 32)?) } else { (0, 32) };
        register | first << 6 | count.checked_sub(1).ok_or("a field has at least one bit")? << 11
    } else if scanner.eat_call("sendmsg") {
        name_or_number(scanner, ("MSG_", &MESSAGES), 255, target)?
    } else {
        return Ok(None);
    };
    scanner.expect(")").map(|()| Some(bits))
}

type Names = (&'static str, &'static [(&'static str, [Option<u32>; 2])]);

fn name_or_number(scanner: &mut Scanner, (prefix, names): Names, most: u32, target: &Target) -> Parsed<u32> {
    if scanner.at_number() {
        return scanner.bounded(most);
    }
    let word = scanner.word();
    let row = names.iter().find(|row| word.strip_prefix(prefix) == Some(row.0));
    let number = row.and_then(|row| row.1[usize::from(target.has(Features::WAVE32))]);
    number.ok_or_else(|| format!("`{word:.40}` is not known on {}: write its number", target.processor.name))
}

fn argument(scanner: &mut Scanner, most: u32) -> Parsed<u32> {
    scanner.expect(",")?;
    scanner.bounded(most)
}

/// The pattern of `ds_swizzle_b32`, after `swizzle(`. Outside quads, a lane reads from `(lane & and | or) ^ xor`.
pub(super) fn swizzle(scanner: &mut Scanner) -> Parsed<u32> {
    let masks = |and: u32, or: u32, xor: u32| and | or << 5 | xor << 10;
    let group = |scanner: &mut Scanner, most| match argument(scanner, most)? {
        size if size.is_power_of_two() => Ok(size),
        _ => Err(String::from("the size of a group is a power of two")),
    };
    let bits = match scanner.choice(&["QUAD_PERM", "SWAP", "REVERSE", "BROADCAST", "BITMASK_PERM"])? {
        0 => (0..4).try_fold(0x8000, |bits, lane| argument(scanner, 3).map(|source| bits | source << (2 * lane)))?,
        1 => masks(31, 0, group(scanner, 16)?),
        2 => masks(31, 0, group(scanner, 32)? - 1),
        3 => {
            let size = group(scanner, 32)?;
            masks(32 - size, argument(scanner, size - 1)?, 0)
        }
        _ => {
            scanner.expect(",").and_then(|()| scanner.expect("\""))?;
            let letters = scanner.word();
            if letters.len() != 5 || !letters.chars().all(|letter| "01pi".contains(letter)) || !scanner.eat("\"") {
                return Err("a mask is five of `0`, `1`, `p` and `i`".into());
            }
            let set =
                |among: &str| letters.chars().fold(0, |bits, letter| bits << 1 | u32::from(among.contains(letter)));
            masks(set("pi"), set("1"), set("i"))
        }
    };
    scanner.expect(")").map(|()| bits)
}
