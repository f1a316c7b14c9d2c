//! Folds what is known before any optimisation: the wave size, loads of constant variables, and what follows from them.
//! Libraries branch on these to hide the code of other processors, so this runs at every level.
//!
//! One walk in reverse post-order, as in Wegman and Zadeck's conditional constant propagation, but with no guess about
//! what a cycle brings back. Blocks that cannot be reached are emptied; `tidy` then drops what it can of them.

use super::Capabilities;
use crate::edit::{Replacements, only_edge_taken};
use crate::simplify::fold_integers;
use cranelift_entity::EntityRef;
use gpuc_buffers::Buffer;
use gpuc_cfg::DominatorTree;
use gpuc_frontend::analysis::graph;
use gpuc_frontend::ir::{Block, Function, Initializer, Intrinsic, Module, Narrowing, Opcode, Type, Value};

/// Of the variables by which the ROCm device libraries are configured.
const CONTROL_PREFIX: &str = "__oclc_";

/// What the live edges so far bring to a parameter.
#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    Nothing,
    Constant(Value),
    Varying,
}

struct Folder<'a> {
    module: &'a Module,
    function: &'a mut Function,
    capabilities: &'a dyn Capabilities,
    is_live: Buffer<bool>,
    arrivals: Buffer<Arrival>,
    replacements: Replacements,
}

/// The blocks are in reverse post-order. Tells whether anything changed.
pub(super) fn fold_known_values(module: &Module, function: &mut Function, capabilities: &dyn Capabilities) -> bool {
    let is_live = Buffer::filled(false, function.block_count());
    let arrivals = Buffer::filled(Arrival::Nothing, function.value_count());
    let mut folder =
        Folder { module, function, capabilities, is_live, arrivals, replacements: Replacements::default() };
    folder.note_back_edges();
    folder.is_live[0] = true;
    for block in folder.function.blocks() {
        folder.fold_block(block);
        if folder.is_live[block.index()] {
            folder.follow_edges(block);
        }
    }
    let has_changed = !folder.replacements.is_empty();
    folder.replacements.apply(function);
    has_changed
}

impl Folder<'_> {
    /// The header of an irreducible cycle may be reached only from further on, so it counts as live.
    fn note_back_edges(&mut self) {
        let (function, mut dominators) = (&*self.function, None);
        for block in function.blocks() {
            let targets = function.outgoing_edges(block).iter().map(|&edge| function.edge_target(edge));
            for header in targets.filter(|&target| target <= block) {
                let dominators = dominators.get_or_insert_with(|| DominatorTree::compute(&graph(function)));
                self.is_live[header.index()] |= dominators.is_reachable(block) && !dominators.dominates(header, block);
                function
                    .parameters(header)
                    .iter()
                    .for_each(|parameter| self.arrivals[parameter.index()] = Arrival::Varying);
            }
        }
    }

    fn fold_block(&mut self, block: Block) {
        for &parameter in self.function.parameters(block) {
            if let Arrival::Constant(constant) = self.arrivals[parameter.index()] {
                self.replacements.insert(parameter, constant);
            }
        }
        if !self.is_live[block.index()] {
            self.replacements.empty_block(self.function, block);
            return;
        }
        let terminator = self.function.terminator(block);
        for instruction in self.function.take_instructions(block) {
            self.replacements.resolve_all(self.function.operands_mut(instruction));
            let replacement = if instruction == terminator { None } else { self.fold(instruction) };
            match replacement {
                Some(value) => self.replacements.insert(instruction, value),
                None => self.function.place(block, instruction),
            }
        }
    }

    fn follow_edges(&mut self, block: Block) {
        let (function, only) = (&*self.function, only_edge_taken(self.function, block));
        for &edge in function.outgoing_edges(block).iter().filter(|&&edge| only.is_none_or(|only| only == edge)) {
            let target = function.edge_target(edge);
            self.is_live[target.index()] = true;
            for (parameter, &argument) in function.parameters(target).iter().zip(function.edge_arguments(edge)) {
                let (arrival, argument) = (&mut self.arrivals[parameter.index()], self.replacements.resolve(argument));
                let agrees = *arrival == Arrival::Nothing || *arrival == Arrival::Constant(argument);
                let is_constant = function[argument].opcode == Opcode::Constant;
                *arrival = if agrees && is_constant { Arrival::Constant(argument) } else { Arrival::Varying };
            }
        }
    }

    fn fold(&mut self, instruction: Value) -> Option<Value> {
        let (function, node) = (&*self.function, self.function[instruction]);
        let is_small = |ty: Type| !ty.is_vector() && (1..=64).contains(&ty.bits());
        let bits = |value: Value| function.constant_bits(value).filter(|_| is_small(function[value].ty));
        let result = match (node.opcode, function.operands(instruction)) {
            (Opcode::Select, &[condition, yes, no]) => return Some(if bits(condition)? != 0 { yes } else { no }),
            _ if !is_small(node.ty) => return None,
            (Opcode::Intrinsic(Intrinsic::WavefrontSize), _) => self.capabilities.wave_size().into(),
            (Opcode::Load, &[address]) if node.access().is_plain() && node.access().narrowing == Narrowing::None => {
                self.loaded(address, node.ty)?
            }
            _ if !node.ty.is_int() => return None,
            (Opcode::And, &[left, right]) if bits(left) == Some(0) || bits(right) == Some(0) => 0,
            (Opcode::Or, &[left, right])
                if node.ty == Type::I1 && (bits(left) == Some(1) || bits(right) == Some(1)) =>
            {
                1
            }
            (Opcode::Bitcast | Opcode::Freeze | Opcode::Trunc | Opcode::ZExt, &[only]) => bits(only)?,
            (_, &[only]) => fold_integers(&node, function[only].ty.bits(), bits(only)?, 0)?,
            (_, &[left, right]) => fold_integers(&node, function[left].ty.bits(), bits(left)?, bits(right)?)?,
            _ => return None,
        };
        Some(self.function.constant(node.ty, result))
    }

    fn loaded(&self, mut address: Value, ty: Type) -> Option<u64> {
        let (function, mut offset) = (&*self.function, 0u64);
        if let (Opcode::Offset, &[base, index]) = (function[address].opcode, function.operands(address)) {
            let index =
                function.constant_bits(index).filter(|bits| bits >> (function[index].ty.bits().min(64) - 1) == 0)?;
            (offset, address) = (index.checked_mul(function[address].immediate)?, base);
        }
        if function[address].opcode == Opcode::AddressSpaceCast {
            address = function.operands(address)[0];
        }
        let global = (function[address].opcode == Opcode::GlobalAddress)
            .then(|| &self.module.globals[function[address].global()])?;
        let (control, end) =
            (global.name.strip_prefix(CONTROL_PREFIX), offset.checked_add(ty.bits().div_ceil(8).into())?);
        // Another object may replace a weak variable. Clang makes the control constants weak, and equal everywhere.
        let is_fixed = global.read_only && (!global.linkage.weak || control.is_some());
        match &global.initializer {
            _ if end > global.size => None,
            Initializer::External if offset == 0 => self.capabilities.control_constant(control?, self.module, function),
            Initializer::Zero if is_fixed => Some(0),
            Initializer::Bytes { bytes, relocations } if is_fixed && relocations.is_empty() => {
                Some(bytes[offset as usize..end as usize].iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)))
            }
            _ => None,
        }
    }
}
