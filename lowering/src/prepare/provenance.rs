//! Works out which object each access touches, and from that which loads read memory that nothing has written.
//!
//! Each `noalias` argument, static LDS variable and alloca has an alias class, shared with others only when there
//! are too many. The other arguments and the global variables have one class together.
//!
//! A load is `unclobbered` if on no path to it, back edges included, there is a write that may alias it or an acquire
//! that may make one visible. An acquire within the workgroup can only show what this kernel writes before a release.

use super::pointers::{Trace, trace};
use crate::edit::instructions;
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_frontend::ir::{
    Access, AddressSpace, Block, Function, FunctionKind, Initializer, Module, Node, Opcode, Properties, Scope, Value,
};

const UNKNOWN: u8 = 0;
/// Global memory that is reached through no `noalias` argument.
const COMMON: u8 = 1;
const CLASS_COUNT: u8 = 32;

/// A set of alias classes. The bit of [`UNKNOWN`] stands for all of them.
type Classes = u32;

pub(super) fn mark_accesses(module: &Module, function: &mut Function) {
    let origins = trace(function, &mut Origins { module, function, next_class: COMMON });
    let mut events = Buffer::new();
    for instruction in
        instructions(function).filter(|&value| function[value].is(Properties::READS | Properties::WRITES))
    {
        events.extend(Event::of(function, instruction, &origins));
    }
    // A subroutine's caller may have written anything.
    let earlier = Classes::from(function.kind == FunctionKind::Subroutine) << UNKNOWN;
    let written = events.iter().fold(earlier, |all, event| all | event.writes);
    let before = written_before(function, &mut events);
    for (event, before) in events.iter().zip(before) {
        let node = &mut function[event.instruction];
        let Some(origin) = event.origin else { continue };
        let mut access = Access { alias_class: origin.class, ..node.access() };
        if event.reads_global && !node.is(Properties::WRITES) && access.is_plain() {
            access.invariant |= origin.constant || origin.class > COMMON && !overlaps(written, origin.class);
            access.unclobbered |= access.invariant || !overlaps(before | earlier, origin.class);
        }
        *node = node.with_access(access);
    }
}

fn overlaps(classes: Classes, class: u8) -> bool {
    classes & if class == UNKNOWN { Classes::MAX } else { 1 << class | 1 << UNKNOWN } != 0
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Origin {
    class: u8,
    /// Nothing writes the object while the kernel runs.
    constant: bool,
    /// The object is surely neither in LDS nor in scratch memory.
    global: bool,
}

struct Origins<'f> {
    module: &'f Module,
    function: &'f Function,
    next_class: u8,
}

impl Origins<'_> {
    fn own_class(&mut self) -> u8 {
        self.next_class = if self.next_class + 1 == CLASS_COUNT { COMMON + 1 } else { self.next_class + 1 };
        self.next_class
    }
}

impl Trace for Origins<'_> {
    type Fact = Origin;

    fn source(&mut self, pointer: Value) -> Option<Origin> {
        let (function, node) = (self.function, &self.function[pointer]);
        let is_wide = node.ty.bits() == 64;
        let common = if is_wide { COMMON } else { UNKNOWN };
        Some(match node.opcode {
            Opcode::Undefined => return None,
            Opcode::Alloca => Origin { class: self.own_class(), ..Origin::default() },
            Opcode::Parameter => {
                // The entry's parameters are made in order.
                let index = function.parameters(function.entry()).binary_search(&pointer).ok()?;
                let argument = &function.arguments[index];
                let class = if argument.no_alias { self.own_class() } else { common };
                Origin { class, constant: argument.no_alias && argument.read_only, global: is_wide }
            }
            Opcode::GlobalAddress => {
                let global = &self.module.globals[node.global()];
                let is_static_local = global.space == AddressSpace::Local
                    && global.initializer != Initializer::External
                    && global.fixed_address.is_none();
                Origin {
                    class: if is_static_local { self.own_class() } else { common },
                    constant: global.read_only,
                    global: is_wide,
                }
            }
            _ => Origin::default(),
        })
    }

    fn join(&self, first: Origin, second: Origin) -> Origin {
        let class = if first.class == second.class { first.class } else { UNKNOWN };
        Origin { class, constant: first.constant && second.constant, global: first.global && second.global }
    }
}

/// An access, a fence or a call.
struct Event {
    instruction: Value,
    /// Only an access has one.
    origin: Option<Origin>,
    reads_global: bool,
    /// The classes of global memory that it writes.
    writes: Classes,
    /// Those in which it may make the writes of other threads visible.
    reveals: Classes,
}

impl Event {
    fn of(function: &Function, instruction: Value, origins: &[Option<Origin>]) -> Option<Self> {
        let node = &function[instruction];
        let mut event = Self { instruction, origin: None, reads_global: false, writes: 0, reveals: 0 };
        if node.opcode.is_call() {
            return Some(Self { writes: 1 << UNKNOWN, reveals: 1 << UNKNOWN, ..event });
        } else if node.opcode == Opcode::Fence {
            return (!node.access().local_only).then_some(event);
        }
        let address = address_of(function, instruction)?;
        let space = function[address].ty.address_space();
        let mut origin = origins[address.index()].unwrap_or_default();
        origin.constant |= matches!(space, Some(AddressSpace::Constant | AddressSpace::Constant32));
        event.origin = Some(origin);
        if !matches!(space, Some(AddressSpace::Local | AddressSpace::Private)) {
            // Writes to LDS and scratch memory are not followed, so a flat load that may see one stays unmarked.
            event.reads_global = node.is(Properties::READS) && (origin.global || space != Some(AddressSpace::Flat));
            event.writes = Classes::from(node.is(Properties::WRITES)) << origin.class;
        }
        Some(event)
    }
}

/// The pointer or buffer resource through which an instruction accesses memory.
#[inline]
pub(crate) fn address_of(function: &Function, instruction: Value) -> Option<Value> {
    let node = &function[instruction];
    let is_pointer_access = matches!(node.opcode, Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg);
    (is_pointer_access || is_buffer_access(node)).then(|| function.operands(instruction)[0])
}

#[inline]
pub(crate) fn is_buffer_access(node: &Node) -> bool {
    matches!(node.opcode, Opcode::Intrinsic(intrinsic) if intrinsic.is_buffer_access())
}

/// For each event, the classes in which it may see something written since the kernel started.
fn written_before(function: &Function, events: &mut [Event]) -> Buffer<Classes> {
    let access = |event: &Event| function[event.instruction].access();
    for event in
        events.iter_mut().filter(|event| access(event).ordering.acquires() && access(event).scope > Scope::Workgroup)
    {
        event.reveals = 1 << UNKNOWN;
    }
    let before = flow_forward(function, events);
    let releases = events.iter().zip(&before).filter(|(event, _)| access(event).ordering.releases());
    let released = releases.fold(0, |all, (event, before)| all | before | event.writes);
    if released == 0 {
        return before;
    }
    for event in events.iter_mut().filter(|event| access(event).ordering.acquires()) {
        event.reveals |= released;
    }
    flow_forward(function, events)
}

fn flow_forward(function: &Function, events: &[Event]) -> Buffer<Classes> {
    let block_of = |event: &Event| function.block_of(event.instruction).expect("an event is in a block").index();
    let mut at_start = Buffer::filled(0, function.block_count());
    let mut within = at_start.clone();
    events.iter().for_each(|event| within[block_of(event)] |= event.writes | event.reveals);
    let mut pending: Buffer<Block> = function.blocks().rev().filter(|block| within[block.index()] != 0).collect();
    while let Some(block) = pending.pop() {
        let at_end = at_start[block.index()] | within[block.index()];
        for target in function.outgoing_edges(block).iter().map(|&edge| function.edge_target(edge)) {
            if at_end & !at_start[target.index()] != 0 {
                at_start[target.index()] |= at_end;
                pending.push(target);
            }
        }
    }
    let step = |event: &Event| {
        let so_far = &mut at_start[block_of(event)];
        std::mem::replace(so_far, *so_far | event.writes | event.reveals)
    };
    events.iter().map(step).collect()
}
