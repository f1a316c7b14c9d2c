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

/// Fewer values of one base free too few registers, since the base then needs one.
const LEAST_FAMILY: usize = 3;

/// A block in a loop that has more live vectors than the registers are sure to hold.
#[derive(Clone, Copy, Debug)]
pub struct Overflow {
    pub(crate) block: Block,
    /// By how many its live vectors exceed those registers.
    pub(crate) vectors: u32,
}

/// A value from before the loop that could be computed again.
#[derive(Clone, Copy)]
struct Candidate {
    base: Value,
    definition: Instruction,
    is_read_in_loop: bool,
    is_read_after: bool,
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

/// A value that is part of a tuple, or that an edge passes, is no candidate.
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
            candidates[value] =
                Some(Candidate { base, definition: *definition, is_read_in_loop: false, is_read_after: false });
        }
    }
    for block in function.blocks().skip(header.index()) {
        for operand in function.instructions(block).iter().flat_map(|instruction| function.uses(instruction)) {
            match *function.parts(operand) {
                [value] if let Some(candidate) = &mut candidates[value] => {
                    candidate.is_read_in_loop |= block <= last;
                    candidate.is_read_after |= block > last;
                }
                ref parts => parts.iter().for_each(|&value| candidates[value] = None),
            }
        }
        function.thread_cfg().passed_values(block).for_each(|value| candidates[value] = None);
    }
    candidates.values().flatten().filter(|it| it.is_read_in_loop || it.is_read_after).copied().collect()
}

/// A family is the candidates of one base. Takes those that the loop does not read, and then the largest, until
/// `wanted` registers are free. Gives the definition of each value that it takes.
fn choose(function: &Function, mut candidates: Buffer<Candidate>, wanted: u32) -> Table<Value, Option<Instruction>> {
    let family_of = |candidate: &Candidate| (candidate.is_read_in_loop, candidate.base);
    candidates.sort_by_key(family_of);
    let families = candidates.chunk_by(|first, second| family_of(first) == family_of(second));
    let mut families: Vec<_> = families.filter(|family| family.len() >= LEAST_FAMILY).collect();
    families.sort_by_key(|family| (family[0].is_read_in_loop, std::cmp::Reverse(family.len())));
    let (mut chosen, mut wanted) = (Table::new(), wanted as usize);
    for family in families {
        if wanted == 0 {
            break;
        }
        // The base takes one of the registers that its family frees.
        let freed = wanted.min(family.len() - 1);
        for candidate in &family[..=freed] {
            chosen[function.defined_values(&candidate.definition)[0]] = Some(candidate.definition);
        }
        wanted -= freed;
    }
    chosen
}

type Operands = SmallVec<[Operand; 4]>;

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
            let mut uses = Operands::from(function.uses(&instruction));
            for operand in &mut uses {
                let &[value] = function.parts(operand) else { continue };
                let Some(definition) = chosen[value] else { continue };
                let copy = match copies[value] {
                    Some((home, copy)) if home == block => copy,
                    _ => {
                        let (copy, uses) =
                            (function.new_value(Class::Vector), Operands::from(function.uses(&definition)));
                        instructions.push(with_operands(function, &definition, &[copy.into()], &uses));
                        copy
                    }
                };
                copies[value] = Some((block, copy));
                *operand = Operand::from(copy).with(operand.constraint());
            }
            let definitions = Operands::from(function.definitions(&instruction));
            instructions.push(with_operands(function, &instruction, &definitions, &uses));
        }
        lists.push(instructions.drain(..));
    }
    function.instructions = lists;
}

fn with_operands(
    function: &mut Function,
    model: &Instruction,
    definitions: &[Operand],
    uses: &[Operand],
) -> Instruction {
    function.make_instruction(model.operation, model.origin, definitions, uses)
}
