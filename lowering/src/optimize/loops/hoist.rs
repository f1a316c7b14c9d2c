//! Moves in front of a loop the loads that give the same in every iteration, and keeps in a parameter what a loop of
//! one block reads from and writes to one address.
//!
//! Only the header's loads move, since every thread that enters runs them. The integer arithmetic that they or the
//! loop's test need goes with them; other arithmetic is hoisted after legalization, when there is more to see.

use super::close::add_preheader;
use super::{Loops, Shape};
use crate::edit::{Cursor, Footprint, Replacements, can_speculate, split_edge};
use crate::optimize::is_word;
use gpuc_buffers::{Buffer, HashSet};
use gpuc_frontend::analysis::Analyses;
use gpuc_frontend::ir::{Access, Function, Narrowing, Opcode, Properties, Value};

/// What is loaded stays in registers throughout the loop, so it has a limit, in dwords.
const MOST_DWORDS: u32 = 32;
/// With more writes, a loop is taken to write everything, and likewise with more reads.
const MOST_ACCESSES: usize = 64;
/// How many operations deep an operand is looked into.
const MOST_DEPTH: u32 = 6;

#[derive(Default)]
struct Moves {
    /// Each after its operands.
    hoisted: Buffer<Value>,
    is_hoisted: HashSet<Value>,
    /// A load, and the later store to its address.
    carried: Buffer<[Value; 2]>,
}

/// Tells whether it changed a loop.
pub(in crate::optimize) fn hoist(function: &mut Function, _: &mut Analyses, loops: &Loops) -> bool {
    let chosen = loops.choose(|shape| find_moves(function, shape));
    if chosen.is_empty() || loops.has_fragile_cycle(function) {
        return false;
    }
    let preheaders: Buffer<_> = chosen.iter().map(|&(shape, _)| add_preheader(function, shape)).collect();
    let mut replacements = Replacements::default();
    for ((shape, moves), preheader) in chosen.into_iter().zip(preheaders) {
        for &block in shape.blocks() {
            function.retain_instructions(block, |instruction| !moves.is_hoisted.contains(&instruction));
        }
        let (mut cursor, jump) = Cursor::reopen(function, preheader);
        moves.hoisted.iter().for_each(|&instruction| cursor.keep(instruction));
        moves.carried.iter().for_each(|&pair| carry(&mut cursor, shape, pair, &mut replacements));
        cursor.keep(jump);
    }
    replacements.apply(function);
    true
}

fn find_moves(function: &Function, shape: Shape) -> Option<Moves> {
    let (latch, _) = shape.latch().filter(|_| shape.can_change())?;
    let (mut moves, mut dwords, mut footprints) = (Moves::default(), 0, None);
    for &load in function.instructions(shape.header()) {
        let node = &function[load];
        // What follows a trap or a barrier is not sure to run.
        if node.is(Properties::EFFECT) {
            break;
        } else if node.opcode != Opcode::Load || !node.access().is_plain() || node.ty.is_aggregate() {
            continue;
        }
        let (address, needed) = (function.operands(load)[0], dwords + node.ty.bits().div_ceil(32));
        if needed > MOST_DWORDS || !moves.can_leave(function, shape, address, MOST_DEPTH) {
            continue;
        }
        let own = Footprint::of(function, load, 0).expect("it is an access");
        let [writes, reads]: &[Buffer<_>; 2] = footprints.get_or_insert_with(|| {
            let all = shape.instructions(function).filter_map(|instruction| Footprint::of(function, instruction, 0));
            [true, false].map(|writes| all.clone().filter(|footprint| footprint.writes == writes).collect())
        });
        let mut clashes = writes.iter().take(MOST_ACCESSES).filter(|write| own.conflicts_with(write));
        match (clashes.next(), clashes.next()) {
            _ if node.access().invariant => moves.take(function, shape, load),
            _ if writes.len() > MOST_ACCESSES => continue,
            (None, _) => moves.take(function, shape, load),
            (Some(store), None) if can_carry(function, shape, load, store, reads) => {
                moves.take(function, shape, address);
                moves.is_hoisted.extend([load, store.instruction]);
                moves.carried.push([load, store.instruction]);
            }
            _ => continue,
        }
        dwords = needed;
    }
    if let &[test] = function.operands(function.terminator(latch))
        && function[test].opcode == Opcode::ICmp
    {
        for &operand in function.operands(test) {
            if moves.can_leave(function, shape, operand, MOST_DEPTH) {
                moves.take(function, shape, operand);
            }
        }
    }
    (!moves.is_hoisted.is_empty()).then_some(moves)
}

/// Whether a store writes what a load before it reads, and nothing else in the loop looks there.
fn can_carry(function: &Function, shape: Shape, load: Value, store: &Footprint, reads: &[Footprint]) -> bool {
    let (block, node) = (shape.header(), &function[store.instruction]);
    let is_whole = |access: Access| access.is_plain() && access.narrowing == Narrowing::None;
    let place = |value: Value| function.instructions(block).iter().position(|&other| other == value);
    shape.blocks().len() == 1
        && shape.exit_count(function) == 1
        && node.opcode == Opcode::Store
        && is_whole(node.access())
        && is_whole(function[load].access())
        && function.operands(store.instruction)[0] == function.operands(load)[0]
        && function[function.operands(store.instruction)[1]].ty == function[load].ty
        && reads.len() <= MOST_ACCESSES
        && reads.iter().all(|read| read.instruction == load || !store.conflicts_with(read))
        && place(load) < place(store.instruction)
}

impl Moves {
    fn can_leave(&self, function: &Function, shape: Shape, value: Value, depth: u32) -> bool {
        let node = &function[value];
        if !shape.defines(function, value) {
            return true;
        } else if node.opcode == Opcode::Load {
            return self.hoisted.contains(&value);
        }
        // Such a divisor is neither 0 nor -1 at any of these widths, so the division cannot fault.
        let divides = matches!(node.opcode, Opcode::UDiv | Opcode::URem | Opcode::SDiv | Opcode::SRem)
            && function.constant_bits(function.operands(value)[1]).is_some_and(|bits| (1..128).contains(&bits))
            && node.ty.bits() >= 8;
        (can_speculate(node) || divides)
            && node.opcode != Opcode::Parameter
            && is_word(node.ty)
            && depth > 0
            && function.operands(value).iter().all(|&operand| self.can_leave(function, shape, operand, depth - 1))
    }

    fn take(&mut self, function: &Function, shape: Shape, value: Value) {
        if shape.defines(function, value) && self.is_hoisted.insert(value) {
            function.operands(value).iter().for_each(|&operand| self.take(function, shape, operand));
            self.hoisted.push(value);
        }
    }
}

/// Loads at the cursor, which is in the preheader, and stores on the way out.
fn carry(cursor: &mut Cursor, shape: Shape, [load, store]: [Value; 2], replacements: &mut Replacements) {
    let (header, [_, stored]) = (shape.header(), cursor.operands(store));
    let first = cursor.function.append(cursor.block, cursor.function[load], &cursor.operands::<1>(load));
    let function = &mut *cursor.function;
    replacements.insert(load, function.add_parameter(header, function[load].ty));
    function.add_edge_argument(function.outgoing_edges(cursor.block)[0], first);
    function.add_edge_argument(shape.back_edges()[0].1, stored);
    let exit = shape.exits_of(function, header).next().expect("the loop has one exit");
    let after = split_edge(function, exit);
    let (mut cursor, jump) = Cursor::reopen(function, after);
    cursor.keep(store);
    cursor.keep(jump);
}
