//! Checks finished code: that each instruction is legal, that the bytes say the same, and what the passes assume.
//!
//! Waits and hazards are left to the emulator, which knows them independently.

use std::fmt;

use gpuc_isa_amdgpu::{Form, Instruction, Opcode, Properties, Target, decode, validate, validate_dual};

use super::body::issues;
use super::emit::Code;
use super::node::{Node, SCC};

/// An instruction that should not have been made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// In bytes from the kernel's start.
    pub offset: usize,
    pub instruction: String,
    pub reason: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` at {:#x}: {}", self.instruction, self.offset, self.reason)
    }
}

impl std::error::Error for Fault {}

impl Code {
    pub fn verify(&self) -> Result<(), Fault> {
        let (mut offset, mut has_scc) = (0, false);
        for (block, is_target) in self.body.branch_targets().into_iter().enumerate() {
            has_scc &= !is_target;
            for issue in issues(self.body.block(block)) {
                let node = &issue[0];
                let checked = match node.scalar_reads & SCC != 0 && !has_scc {
                    true => Err("SCC is live at the kernel's start or at a branch target".into()),
                    false => check_issue(issue, &self.bytes[offset..], &self.target),
                };
                let instruction = || node.instruction.display(&self.target).to_string();
                offset += checked.map_err(|reason| Fault { offset, instruction: instruction(), reason })?;
                has_scc = (has_scc || node.scalar_writes & SCC != 0) && !node.leaves_function();
            }
        }
        Ok(())
    }
}

/// Checks an instruction or a pair against the bytes that start with it, and gives its size.
fn check_issue(issue: &[Node], bytes: &[u8], target: &Target) -> Result<usize, String> {
    issue.iter().try_for_each(|node| validate(&node.instruction, target)).map_err(|violation| violation.to_string())?;
    match issue {
        [x, y] => validate_dual(&x.instruction, &y.instruction, target).map_err(|violation| violation.to_string())?,
        [node] if indexes_registers(node) => return Err("it picks registers at run time, which hides them".into()),
        [node] if !matches!(node.instruction.form, Form::DualX | Form::DualY) => {}
        _ => return Err("it is half of no pair".into()),
    }
    let decoded = decode(bytes, target).map_err(|error| error.to_string())?;
    let essence = |instruction: &Instruction| (instruction.opcode, instruction.defs, instruction.uses);
    let halves = std::iter::once(&decoded.instruction).chain(&decoded.second);
    if halves.map(essence).eq(issue.iter().map(|node| essence(&node.instruction))) {
        Ok(decoded.size)
    } else {
        Err(format!("its bytes decode as `{}`", decoded.instruction.display(target)))
    }
}

fn indexes_registers(node: &Node) -> bool {
    node.has(Properties::READS_M0) && node.has(Properties::SIDE_EFFECTS) && node.opcode() != Opcode::SSendmsg
}
