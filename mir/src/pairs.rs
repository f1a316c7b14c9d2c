//! Joins two accesses to the workgroup's memory from one base into one instruction.
//!
//! A load moves up to its partner, which is the one whose result is needed closest to its own. A store moves down to
//! the next. Neither passes anything that may touch the same memory.
//!
//! ```text
//! %a = load %base, offset 0
//! %b = load %base, offset 512    =>    (%a, %b) = load_two %base, offsets 0 and 512
//! ```

use cranelift_entity::EntityRef;
use gpuc_buffers::{Buffer, Table};
use smallvec::SmallVec;

use crate::{Function, Instruction, Operand, Operation, Properties, Value};

/// Among how many later loads a partner is looked for. Triton's tiles have one that fits among the next four.
const WINDOW: usize = 4;

/// The operation that does two accesses, if there is one. As a load its result is theirs side by side. As a store its
/// uses are the base, and then the data of each.
pub type Join = fn(&Operation, &Operation) -> Option<Operation>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    /// The number of instructions before it that no load may pass.
    epoch: u32,
    base: Value,
    width: u8,
    first_use: u32,
    position: u32,
}

struct Pairer<'a> {
    function: &'a mut Function,
    join: Join,
    loads: Buffer<Load>,
    /// For each value that one of those loads, one more than its index.
    loaders: Table<Value, u32>,
    /// The positions of the instructions that have become part of another.
    removed: Buffer<u32>,
}

/// An access has its base as its first use, and a store its data as its second.
pub fn pair_accesses(function: &mut Function, join: Join) {
    if !function.instructions.items().iter().any(|it| it.has(Properties::LOCAL)) {
        return;
    }
    let mut pairer = Pairer { function, join, loads: Buffer::new(), loaders: Table::new(), removed: Buffer::new() };
    pairer.walk();
    pairer.pair_loads();
    let mut removed = pairer.removed;
    removed.sort_unstable_by_key(|&position| std::cmp::Reverse(position));
    function.instructions.retain(|position, _| removed.pop_if(|next| *next as usize == position).is_none());
}

impl Pairer<'_> {
    /// Pairs the stores, and lists the loads.
    fn walk(&mut self) {
        let mut epoch = 0;
        for block in self.function.blocks() {
            let mut last_store = None;
            epoch += 1;
            for position in self.function.instructions.range(block.index()).map(|it| it as u32) {
                let instruction = self.instruction(position);
                for &value in self.function.used_values(&instruction) {
                    if let Some(load) = self.loads.get_mut(self.loaders[value].wrapping_sub(1) as usize) {
                        load.first_use = load.first_use.min(position);
                    }
                }
                let properties = instruction.operation.properties;
                if properties == Properties::LOCAL | Properties::LOAD {
                    self.note_load(&instruction, epoch, position);
                    last_store = None;
                } else if properties == Properties::LOCAL | Properties::STORE {
                    let is_paired = last_store.is_some_and(|first| self.pair_stores(first, position));
                    (last_store, epoch) = ((!is_paired).then_some(position), epoch + 1);
                } else if instruction
                    .has(Properties::LOCAL | Properties::EFFECTS | Properties::BARRIER | Properties::DIRECTIVE)
                {
                    (last_store, epoch) = (None, epoch + 1);
                }
            }
        }
    }

    fn instruction(&self, position: u32) -> Instruction {
        self.function.instructions.items()[position as usize]
    }

    fn note_load(&mut self, load: &Instruction, epoch: u32, position: u32) {
        if let (&[base], [result]) = (self.function.used_values(load), self.function.definitions(load)) {
            self.loads.push(Load { epoch, base, width: result.width() as u8, first_use: u32::MAX, position });
            self.function.defined_values(load).iter().for_each(|&value| self.loaders[value] = self.loads.len() as u32);
        }
    }

    fn pair_stores(&mut self, earlier: u32, later: u32) -> bool {
        let [first, second] = [earlier, later].map(|position| self.instruction(position));
        let (&[base, data], &[other_base, other_data]) = (self.function.uses(&first), self.function.uses(&second))
        else {
            return false;
        };
        let Some(joined) = (self.join)(&first.operation, &second.operation).filter(|_| base == other_base) else {
            return false;
        };
        self.replace([later, earlier], joined, &[], &[base, data, other_data]);
        true
    }

    fn pair_loads(&mut self) {
        const TAKEN: u32 = u32::MAX;
        let mut loads = std::mem::take(&mut self.loads);
        loads.sort_unstable();
        for alike in loads.chunk_by_mut(|a, b| (a.epoch, a.base, a.width) == (b.epoch, b.base, b.width)) {
            for index in 0..alike.len() {
                let (own, later) = (alike[index].position, &mut alike[index + 1..]);
                let mut candidates =
                    later.iter_mut().take(WINDOW).filter(|other| own != TAKEN && other.position != TAKEN);
                if let Some(partner) =
                    candidates.find(|other| self.pair_two_loads(own.min(other.position), own.max(other.position)))
                {
                    partner.position = TAKEN;
                }
            }
        }
    }

    fn pair_two_loads(&mut self, earlier: u32, later: u32) -> bool {
        let [first, second] = [earlier, later].map(|position| self.instruction(position));
        let Some(joined) = (self.join)(&first.operation, &second.operation) else { return false };
        let values: SmallVec<[Value; 4]> =
            [first, second].iter().flat_map(|it| self.function.defined_values(it)).copied().collect();
        let (results, base) = (self.function.make_tuple(&values), self.function.uses(&first)[0]);
        self.replace([earlier, later], joined, &[results], &[base]);
        true
    }

    fn replace(&mut self, [kept, gone]: [u32; 2], operation: Operation, definitions: &[Operand], uses: &[Operand]) {
        let joined = self.function.make_instruction(operation, self.instruction(kept).origin, definitions, uses);
        self.function.instructions.items_mut()[kept as usize] = joined;
        self.removed.push(gone);
    }
}
