//! Shortens the lives of values that are one cheap instruction away from a common base, where a loop would spill.
//!
//! A tile has dozens of indices and addresses that differ by constants. Front ends compute them all before the loop.
//!
//! ```text
//! %a = or %base, 2; %b = or %base, 4        loop:
//! loop: use %a; use %b                =>      %a2 = or %base, 2; use %a2; %b2 = or %base, 4; use %b2
//! ```

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Lists, Table};
use smallvec::SmallVec;

use crate::data::Contents;
use crate::{Analyses, Block, Class, File, Function, Instruction, Operand, Operation, Value, remove_dead_code};

/// A block in a loop that has more live vectors than the registers are sure to hold.
#[derive(Clone, Copy, Debug)]
pub struct Overflow {
    pub(crate) block: Block,
    pub(crate) vectors: u32,
}

/// A value from before the loop that could be computed again.
#[derive(Clone, Copy)]
struct Candidate {
    base: Value,
    definition: Instruction,
    uses_in_loop: u32,
    uses_after: u32,
}

/// `is_cheap` says whether an operation is one step of arithmetic within each lane. Tells whether anything changed, in
/// which case the analyses no longer hold.
pub fn rematerialize(
    function: &mut Function,
    analyses: &Analyses,
    overflow: Overflow,
    is_cheap: fn(&Operation) -> bool,
) -> bool {
    let cycle = analyses.cycles(File::Vector).innermost(overflow.block).expect("the block is in a loop");
    let candidates = find_candidates(function, cycle.header, cycle.last, is_cheap);
    let chosen = choose(function, candidates, overflow.vectors);
    let changes = chosen.values().any(Option::is_some);
    if changes {
        recompute(function, &chosen, cycle.header);
        remove_dead_code(function);
    }
    changes
}

fn find_candidates(
    function: &Function,
    header: Block,
    last: Block,
    is_cheap: fn(&Operation) -> bool,
) -> Buffer<Candidate> {
    let mut candidates = Table::<Value, Option<Candidate>>::sized(function.value_count());
    for definition in function.blocks().take(header.index()).flat_map(|block| function.instructions(block)) {
        if let (&[value], &[base]) = (function.defined_values(definition), function.used_values(definition))
            && !definition.contents.intersects(Contents::SCALARS | Contents::PHYSICAL)
            && is_cheap(&definition.operation)
        {
            candidates[value] = Some(Candidate { base, definition: *definition, uses_in_loop: 0, uses_after: 0 });
        }
    }
    for block in function.blocks().skip(header.index()) {
        for operand in function.instructions(block).iter().flat_map(|instruction| function.uses(instruction)) {
            match *function.parts(operand) {
                [value] if let Some(candidate) = &mut candidates[value] => {
                    *if block <= last { &mut candidate.uses_in_loop } else { &mut candidate.uses_after } += 1
                }
                ref parts => parts.iter().for_each(|&value| candidates[value] = None),
            }
        }
        function.thread_cfg().passed_values(block).for_each(|value| candidates[value] = None);
    }
    candidates.values().flatten().filter(|it| it.uses_in_loop + it.uses_after > 0).copied().collect()
}

/// Takes what the loop does not read, and then the largest families, until `wanted` registers are free. A base takes one.
fn choose(function: &Function, mut candidates: Buffer<Candidate>, wanted: u32) -> Table<Value, Option<Instruction>> {
    candidates.sort_by_key(|it| (it.uses_in_loop > 0, it.base));
    let families = candidates.chunk_by(|a, b| (a.uses_in_loop > 0, a.base) == (b.uses_in_loop > 0, b.base));
    let mut families: Vec<_> = families.filter(|family| family.len() > 2).collect();
    families.sort_by_key(|family| (family[0].uses_in_loop > 0, std::cmp::Reverse(family.len())));
    let (mut chosen, mut wanted) = (Table::new(), wanted as usize);
    for family in families {
        let count = if wanted == 0 { 0 } else { family.len().min(wanted + 1) };
        family[..count].iter().for_each(|it| chosen[function.defined_values(&it.definition)[0]] = Some(it.definition));
        wanted -= count.saturating_sub(1);
    }
    chosen
}

/// Each block from `first` on computes the chosen values for itself, just before it first reads them.
fn recompute(function: &mut Function, chosen: &Table<Value, Option<Instruction>>, first: Block) {
    let old = std::mem::take(&mut function.instructions);
    let (mut copies, mut instructions) = (Table::<Value, Option<(Block, Value)>>::new(), Buffer::new());
    let mut lists = Lists::with_capacity(old.count(), old.items().len());
    for block in function.blocks() {
        for &instruction in &old[block.index()] {
            if block < first || function.used_values(&instruction).iter().all(|&value| chosen[value].is_none()) {
                instructions.push(instruction);
                continue;
            }
            let mut uses = SmallVec::<[Operand; 4]>::from_slice(function.uses(&instruction));
            for operand in &mut uses {
                let &[value] = function.parts(operand) else { continue };
                let Some(definition) = chosen[value] else { continue };
                let copy = copies[value].filter(|copy| copy.0 == block).map(|copy| copy.1).unwrap_or_else(|| {
                    let copy = function.new_value(Class::Vector);
                    let uses = SmallVec::<[Operand; 4]>::from_slice(function.uses(&definition));
                    instructions.push(function.make_instruction(
                        definition.operation,
                        definition.origin,
                        &[copy.into()],
                        &uses,
                    ));
                    copy
                });
                (copies[value], *operand) = (Some((block, copy)), Operand::from(copy).with(operand.constraint()));
            }
            let definitions = SmallVec::<[Operand; 4]>::from_slice(function.definitions(&instruction));
            instructions.push(function.make_instruction(
                instruction.operation,
                instruction.origin,
                &definitions,
                &uses,
            ));
        }
        lists.push(instructions.drain(..));
    }
    function.instructions = lists;
}
