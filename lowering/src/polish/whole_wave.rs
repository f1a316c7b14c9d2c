//! Gathers what each `strict.wwm` computes into a straight run of its own, which selection makes one instruction of.
//!
//! No value that inactive lanes hold then outlives an instruction, so no later stage needs to know of any. The run is a
//! copy, put where the result is defined. Each value from outside comes through a `wwm.input`, which hides what made
//! it.
//!
//! ```text
//! %s = set.inactive %x, 0                %i = wwm.input %x
//! %d = update.dpp 0, %s, ...      =>     wwm.start
//! %r = strict.wwm %d                     %s = set.inactive %i, 0
//!                                        %d = update.dpp 0, %s, ...
//!                                        %r = strict.wwm %d
//! ```

use crate::edit::{Cursor, Replacements, Values, instructions, remove_dead_code};
use crate::legalize::Legal;
use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, HashMap};
use gpuc_cfg::{CycleNest, Uniformity};
use gpuc_frontend::analysis::{Analyses, uniformity};
use gpuc_frontend::ir::{Block, Function, Intrinsic, Intrinsic::*, Node, Opcode, Properties, Type, Value};
use gpuc_frontend::{Diagnostic, limits};
use std::collections::hash_map::Entry;

const RESULT: Opcode = Opcode::Intrinsic(WholeWave);
const SET_INACTIVE: Opcode = Opcode::Intrinsic(SetInactive);

/// It comes after every pass that moves or merges instructions.
pub fn isolate_whole_wave_code(
    Legal { function, known }: &mut Legal,
    analyses: &mut Analyses,
) -> Result<(), Diagnostic> {
    if !function.summary().has(WholeWave) {
        return Ok(());
    }
    let flow = analyses.of(function);
    let uniformity = uniformity(function, &flow.graph, flow.cycles());
    let survey = Survey { function, cycles: flow.cycles(), uniformity, sees_inactive: see_inactive_lanes(function) };
    let (mut runs, mut results, mut size) = (HashMap::new(), Buffer::new(), 0);
    for (result, root) in instructions(function).filter_map(|value| Some((value, survey.root(value)?))) {
        if let Entry::Vacant(entry) = runs.entry(root) {
            let run = survey.run(root, result)?;
            size += run.steps.len();
            limits::check(
                size,
                limits::WHOLE_WAVE_VALUES,
                "the size of the whole-wave code",
                function[result].position,
            )?;
            entry.insert(run);
        }
        results.push((result, root));
    }
    drop(survey);

    let (mut copies, mut replacements) = (HashMap::new(), Replacements::default());
    for block in function.blocks() {
        let mut cursor = Cursor::new(function, block);
        for instruction in cursor.function.take_instructions(block) {
            cursor.keep(instruction);
            if let Some(run) = runs.get(&instruction).filter(|run| run.crosses_lanes) {
                copies.insert(instruction, run.copy(&mut cursor, instruction));
            }
        }
    }
    for &(result, root) in &results {
        replacements.insert(result, copies.get(&root).copied().unwrap_or(root));
    }
    replacements.apply(function);
    remove_dead_code(function);
    known.catch_up(function);
    Ok(())
}

/// Which values come from a `set.inactive` with no `strict.wwm` between.
fn see_inactive_lanes(function: &Function) -> Buffer<bool> {
    let mut flows: Buffer<(Value, Value)> = Buffer::new();
    for block in function.blocks() {
        for &user in function.instructions(block).iter().filter(|&&user| function[user].opcode != RESULT) {
            flows.extend(function.operands(user).iter().map(|&operand| (operand, user)));
        }
        for &edge in function.outgoing_edges(block) {
            let parameters = function.parameters(function.edge_target(edge));
            flows.extend(function.edge_arguments(edge).iter().copied().zip(parameters.iter().copied()));
        }
    }
    flows.sort_unstable();
    let mut sees = Buffer::filled(false, function.value_count());
    let mut pending: Buffer<_> =
        instructions(function).filter(|&value| function[value].opcode == SET_INACTIVE).collect();
    while let Some(value) = pending.pop() {
        if !std::mem::replace(&mut sees[value.index()], true) {
            let onward = flows[flows.partition_point(|flow| flow.0 < value)..].iter();
            pending.extend(onward.take_while(|flow| flow.0 == value).map(|flow| flow.1));
        }
    }
    sees
}

struct Survey<'a> {
    function: &'a Function,
    cycles: &'a CycleNest,
    uniformity: Uniformity,
    sees_inactive: Buffer<bool>,
}

/// What has to run in all lanes for one value.
#[derive(Default)]
struct Run {
    /// Operands before their users.
    steps: Buffer<Value>,
    inputs: Buffer<Value>,
    /// Otherwise the active lanes get the same without it.
    crosses_lanes: bool,
}

impl Survey<'_> {
    /// The value that must be computed in all lanes for `value`. Reading one lane of such a value reads any lane.
    fn root(&self, value: Value) -> Option<Value> {
        let (function, first) = (self.function, *self.function.operands(value).first()?);
        let reads_run = || function[first].opcode == RESULT && self.is_step(first, function.block_of(value));
        match function[value].opcode {
            RESULT => Some(first),
            Opcode::Intrinsic(ReadLane) if reads_run() => Some(value),
            _ => None,
        }
    }

    fn varies(&self, value: Value, block: Option<Block>) -> bool {
        block.is_some_and(|block| self.uniformity.is_divergent_use(self.cycles, value, block))
    }

    /// Whether an instruction needs running again in all lanes of `block`, and can be.
    fn is_step(&self, value: Value, block: Option<Block>) -> bool {
        let (function, node) = (self.function, &self.function[value]);
        let is_fixed = node.is(Properties::READS | Properties::WRITES | Properties::EFFECT | Properties::MAY_FAULT)
            || matches!(node.opcode, Opcode::Intrinsic(Matrix | ScalarOutput | VectorOutput))
            || function.operands(value).is_empty()
            || node.is(Properties::CONVERGENT) && function.block_of(value) != block
            || node.opcode == RESULT && function.block_of(function.operands(value)[0]) != block
            || block.is_some_and(|block| self.uniformity.is_temporally_divergent(self.cycles, value, block));
        !is_fixed && (self.sees_inactive[value.index()] || self.varies(value, block))
    }

    /// The operands that inactive lanes need too.
    fn wide_operands(&self, step: Value) -> &[Value] {
        &self.function.operands(step)[usize::from(self.function[step].opcode == SET_INACTIVE)..]
    }

    fn run(&self, root: Value, result: Value) -> Result<Run, Diagnostic> {
        let (function, block, mut run) = (self.function, self.function.block_of(root), Run::default());
        let refuse = |value: Value, what| Err(Diagnostic::new(function[value].position, what));
        // Whether the inactive lanes lack each value that has been met.
        let mut is_partial: HashMap<Value, bool> = HashMap::new();
        let mut pending = Buffer::filled((root, false), 1);
        while let Some((value, is_ready)) = pending.pop() {
            if is_partial.contains_key(&value) {
                continue;
            }
            if is_ready {
                let (operands, opcode) = (function.operands(value), function[value].opcode);
                let shared = shared_operands(&function[value]);
                run.crosses_lanes |= !shared.is_empty();
                if shared.iter().any(|&index| is_partial[&operands[index]]) {
                    return refuse(
                        value,
                        "whole-wave mode reads other lanes of a value that did not go through `set.inactive`",
                    );
                }
                run.inputs.extend((opcode == SET_INACTIVE).then(|| operands[0]));
                run.steps.push(value);
                let lacks = self.wide_operands(value).iter().any(|operand| is_partial[operand]);
                is_partial.insert(value, lacks);
            } else if self.is_step(value, block) || value == root && root == result {
                pending.push((value, true));
                pending.extend(self.wide_operands(value).iter().map(|&operand| (operand, false)));
            } else if self.sees_inactive[value.index()] {
                return refuse(
                    result,
                    "whole-wave mode across a branch, a loop or an access to memory is not supported",
                );
            } else {
                run.inputs.push(value);
                is_partial.insert(value, self.varies(value, block));
            }
        }
        Ok(run)
    }
}

/// The operands of which a lane may read another lane's.
fn shared_operands(node: &Node) -> &'static [usize] {
    match node.opcode {
        Opcode::Intrinsic(UpdateDpp | Permlane16 | Permlanex16 | DsBpermute) => &[1],
        Opcode::Intrinsic(DsPermute) => &[0, 1],
        Opcode::Intrinsic(SetInactive | WholeWave) => &[],
        _ if node.is(Properties::CONVERGENT) => &[0],
        _ => &[],
    }
}

impl Run {
    fn copy(&self, cursor: &mut Cursor, root: Value) -> Value {
        cursor.position = cursor.function[root].position;
        let mark =
            |cursor: &mut Cursor, marker: Intrinsic, value| cursor.emit(marker.into(), cursor.ty(value), &[value]);
        let (mut inputs, mut steps) = (HashMap::new(), HashMap::new());
        for &input in &self.inputs {
            let is_constant = cursor.function[input].is(Properties::CONSTANT);
            inputs
                .entry(input)
                .or_insert_with(|| if is_constant { input } else { mark(cursor, WholeWaveInput, input) });
        }
        cursor.emit(WholeWaveStart.into(), Type::VOID, &[]);
        for &step in &self.steps {
            let node = cursor.function[step];
            let renamed = |(index, operand): (usize, &Value)| {
                let is_active_part = index == 0 && node.opcode == SET_INACTIVE;
                steps.get(operand).filter(|_| !is_active_part).copied().unwrap_or_else(|| inputs[operand])
            };
            let operands: Values = cursor.function.operands(step).iter().enumerate().map(renamed).collect();
            steps.insert(
                step,
                if node.opcode == RESULT { operands[0] } else { cursor.function.append(cursor.block, node, &operands) },
            );
        }
        mark(cursor, WholeWave, steps[&root])
    }
}
