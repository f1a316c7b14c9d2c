//! Follows the code from top to bottom, to find what it changes and to refuse what no compiler could keep right.

use super::registers::Span;
use super::{Access, Analysis, template};
use crate::machine::registers::{M0, SCC};
use crate::machine::snippet::{FIRST_USE, PLACES};
use gpuc_frontend::ir::{AssemblyOperand, FloatMode};
use gpuc_isa_amdgpu::{Features, Form, Instruction, Opcode, Operand, Properties, Special, Statement};
use gpuc_mir::{self as mir, RegisterSet};

pub(super) fn opcode(statement: &Statement) -> Option<Opcode> {
    match *statement {
        Statement::Label(_) => None,
        Statement::Branch(opcode, _) | Statement::Instruction(Instruction { opcode, .. }, _) => Some(opcode),
    }
}

#[derive(Default)]
struct State {
    /// The named registers of each bank that are inputs or have been written.
    defined: [RegisterSet; 3],
    has_scc: bool,
    has_m0: bool,
    writes_scc: bool,
    writes_m0: bool,
    writes_any_lane: bool,
    /// The lines that change these. One alone cannot have put it back.
    exec_changes: Vec<usize>,
    mode_changes: Vec<usize>,
    /// The group that the first half of a pair has just written, and where.
    half_result: Option<super::Part>,
}

impl Analysis<'_> {
    pub(super) fn check_code(&mut self, operands: &[AssemblyOperand]) -> Result<(), String> {
        let mut state = State { has_m0: self.outline.reads.contains(&M0), ..State::default() };
        let inputs = self.placed.iter().zip(operands).filter(|(_, operand)| !operand.is_result);
        for span in inputs.filter_map(|(placed, _)| Span::of(placed.filter(|it| it.group.is_none())?.registers)) {
            state.defined[span.bank as usize] |= span.numbers().into();
        }
        for index in 0..self.statements.len() {
            let (line, statement) = self.statements[index];
            let verdict = self
                .follow_registers(&statement, &mut state)
                .and_then(|()| self.follow_state(&statement, line, &mut state));
            verdict.map_err(|message| template::blame(&self.text, line, &message))?;
        }
        if let [line] = state.exec_changes[..] {
            return Err(template::blame(&self.text, line, "exec is changed and not put back"));
        }
        if let [line] = state.mode_changes[..] {
            let message = "the float mode is changed and not put back, which only `llvm.amdgcn.s.setreg` may do";
            return Err(template::blame(&self.text, line, message));
        }
        let writes_inactive_lanes = state.writes_any_lane || !state.exec_changes.is_empty();
        self.outline.properties.set(mir::Properties::WRITES_INACTIVE_LANES, writes_inactive_lanes);
        if state.writes_m0 && !self.outline.writes.contains(&M0) {
            self.outline.writes.push(M0);
        }
        self.outline.writes.extend((state.writes_scc || writes_inactive_lanes).then_some(SCC));
        Ok(())
    }

    fn follow_registers(&mut self, statement: &Statement, state: &mut State) -> Result<(), String> {
        let accesses: smallvec::SmallVec<[Access; PLACES + 1]> = self.accesses(statement).collect();
        // What only keeps the rest of its destination does not read it.
        let keeps = opcode(statement)
            .filter(|it| it.has(Properties::IGNORES_EXEC | Properties::LOADS) && !it.has(Properties::STORES));
        let kept = keeps.and_then(|opcode| opcode.info().tied_use()).map(|index| FIRST_USE + index);
        let half_result = state.half_result.take();
        for &Access { place, span, group } in accesses.iter().rev().filter(|access| Some(access.place) != kept) {
            let (part, numbers) = (self.part(span, group), RegisterSet::from(span.numbers()));
            let (written, is_read) = (&mut self.groups.all[part.slot], place >= FIRST_USE);
            if is_read && group.is_none() && !(numbers - state.defined[span.bank as usize]).is_empty() {
                let name = span.bank.register(span.first).display(span.width, gpuc_isa_amdgpu::ValueType::B32);
                return Err(format!("`{name}` is read, but it is no input and nothing here has written it"));
            } else if is_read && half_result == Some(part) {
                return Err("a pair whose second half reads what the first writes is not supported".into());
            } else if !is_read && group.is_some() && !written.is_output {
                return Err("an input is written, but it is not tied to an output".into());
            } else if !is_read {
                written.slot.is_written = true;
                state.defined[span.bank as usize] |= if group.is_none() { numbers } else { RegisterSet::default() };
                state.half_result =
                    matches!(statement, Statement::Instruction(it, _) if it.form == Form::DualX).then_some(part);
            }
        }
        Ok(())
    }

    fn follow_state(&self, statement: &Statement, line: usize, state: &mut State) -> Result<(), String> {
        let instruction = match *statement {
            // A long branch changes SCC.
            Statement::Label(_) => {
                (state.has_scc, state.writes_scc) = (false, true);
                return Ok(());
            }
            Statement::Branch(opcode, _) => Instruction::control(opcode, 0),
            Statement::Instruction(instruction, _) => self.check_opcode(&instruction).map(|()| instruction)?,
        };
        let (opcode, Instruction { defs, uses, .. }) = (instruction.opcode, instruction);
        let reads = |property, special| opcode.has(property) || uses.contains(&Operand::Special(special));
        let writes = |property, special| opcode.has(property) || defs.contains(&Operand::Special(special));
        if reads(Properties::READS_SCC, Special::Scc) && !state.has_scc {
            return Err("SCC is read, but nothing has written it since the start or the last label".into());
        } else if reads(Properties::READS_M0, Special::M0) && !state.has_m0 && opcode != Opcode::SSendmsg {
            return Err("`m0` is read, but it is no input and nothing here has written it".into());
        }
        state.has_scc |= opcode.has(Properties::WRITES_SCC);
        state.writes_scc |= state.has_scc;
        state.writes_m0 |= writes(Properties::WRITES_M0, Special::M0);
        state.has_m0 |= state.writes_m0;
        state.writes_any_lane |= opcode.has(Properties::IGNORES_EXEC | Properties::MATRIX);
        let sets_field = matches!(opcode, Opcode::SSetregB32 | Opcode::SSetregImm32B32)
            && !FloatMode::written_by(instruction.modifiers.immediate().into(), 0).0.is_empty();
        if writes(Properties::WRITES_EXEC, Special::ExecLo) || defs.contains(&Operand::Special(Special::ExecHi)) {
            state.exec_changes.push(line);
        }
        if sets_field || matches!(opcode, Opcode::SRoundMode | Opcode::SDenormMode) {
            state.mode_changes.push(line);
        }
        Ok(())
    }

    fn check_opcode(&self, instruction: &Instruction) -> Result<(), &'static str> {
        use Opcode::*;
        let (opcode, info) = (instruction.opcode, instruction.opcode.info());
        let has_half = info.defs().iter().any(|def| def.ty.is_half()) && self.target.has(Features::REGISTER_HALVES);
        match opcode {
            SSetpcB64 | SSwappcB64 | SCallB64 | SCodeEnd => Err("a jump out of inline assembly is not supported"),
            _ if opcode.has(Properties::BRANCHES) => {
                Err("a branch needs a label, since waits may be added before its target")
            }
            SSendmsg => Ok(()),
            _ if opcode.has(Properties::READS_M0) && opcode.has(Properties::SIDE_EFFECTS) => {
                Err("registers that are picked at run time are not supported")
            }
            _ if has_half && opcode.has(Properties::E32_ONLY) => {
                Err("an instruction that reaches only half of the registers is not supported")
            }
            _ => Ok(()),
        }
    }
}
