//! Where a function keeps things: its variables in LDS, and its allocas in stack slots.

use super::convention::shared_vector_file;
use crate::machine::{Limits, Snippets};
use gpuc_buffers::{Buffer, HashMap};
use gpuc_frontend::ir::{AddressSpace, Attributes, Function, FunctionKind, GlobalId, Module, Opcode, Value};
use gpuc_frontend::{Diagnostic, Position};
use gpuc_isa_amdgpu::Target;

/// Sizes in bytes.
#[derive(Default)]
pub struct Frame {
    pub lds: u64,
    /// For each lane. The arguments that lie on the stack come first.
    pub scratch: u64,
    /// The frame starts at the stack pointer, and not at zero.
    pub is_subroutine: bool,
    /// The globals that the function names and another object defines.
    pub imports: Buffer<u32>,
    pub snippets: Snippets,
    lds_addresses: HashMap<GlobalId, u32>,
    /// From the start of the function's stack frame.
    slot_offsets: HashMap<Value, u32>,
}

impl Frame {
    /// `addresses` are the values that stand for the variables that the function uses. They are sorted here.
    pub(crate) fn new(
        target: &Target,
        module: &Module,
        function: &Function,
        addresses: &mut [Value],
    ) -> Result<Self, Diagnostic> {
        let (scratch, is_subroutine) =
            (function.attributes.derived.argument_bytes.into(), function.kind == FunctionKind::Subroutine);
        let mut frame = Self { scratch, is_subroutine, ..Self::default() };
        check_scratch(target, scratch, function.position)?;
        frame.place_variables(target, module, function, addresses)?;
        if function.summary().has(Opcode::Alloca) {
            frame.place_allocas(target, function)?;
        }
        Ok(frame)
    }

    fn place_variables(
        &mut self,
        target: &Target,
        module: &Module,
        function: &Function,
        addresses: &mut [Value],
    ) -> Result<(), Diagnostic> {
        let check = |bytes: u64, position, cause: &str| {
            let (limit, name) = (target.processor.lds_size, &function.name);
            let message = || format!("`{cause}` brings the LDS of `{name}` past the limit of {limit} bytes");
            if bytes > limit.into() { Err(Diagnostic::new(position, message())) } else { Ok(()) }
        };
        self.lds = function.attributes.reserved_lds.into();
        check(self.lds, function.position, "amdgpu-lds-size")?;
        // The most aligned first leaves the least padding. What a launch adds comes last, all at one address.
        addresses.sort_unstable_by_key(|&address| {
            let (id, global) = (function[address].global(), &module.globals[function[address].global()]);
            (global.fixed_address.is_none(), global.is_dynamic(), std::cmp::Reverse(global.alignment), id, address)
        });
        for id in addresses.iter().map(|&address| function[address].global()) {
            let global = &module.globals[id];
            if global.space != AddressSpace::Local {
                self.imports.extend(module.is_imported(id).then_some(id.as_u32()));
            } else if !self.lds_addresses.contains_key(&id) {
                let start = global.fixed_address.map_or(self.lds.next_multiple_of(global.alignment.into()), u64::from);
                self.lds = self.lds.max(start.saturating_add(global.size));
                check(self.lds, global.position, &global.name)?;
                self.lds_addresses.insert(id, start as u32);
            }
        }
        Ok(())
    }

    /// An expansion that has a loop may have put some after the entry block.
    fn place_allocas(&mut self, target: &Target, function: &Function) -> Result<(), Diagnostic> {
        for &alloca in function.blocks().flat_map(|block| function.instructions(block)) {
            let node = &function[alloca];
            if node.opcode == Opcode::Alloca {
                let (wanted, given) = (node.access().alignment, node.access().alignment.min(self.alignment()));
                let start = self.scratch.next_multiple_of(given.into());
                self.scratch = start + u64::from(node.alloca_size()) + u64::from(wanted - given);
                check_scratch(target, self.scratch, node.position)?;
                self.slot_offsets.insert(alloca, start as u32);
            }
        }
        Ok(())
    }

    /// Of the frame's start. A slot that needs more has room to be rounded up at run time.
    pub(crate) fn alignment(&self) -> u32 {
        if self.is_subroutine { super::CONVENTION.stack_alignment } else { u32::MAX }
    }

    /// Nothing for a variable that is not in LDS.
    pub(crate) fn lds_address(&self, variable: GlobalId) -> Option<u32> {
        self.lds_addresses.get(&variable).copied()
    }

    pub(crate) fn slot_offset(&self, alloca: Value) -> u32 {
        self.slot_offsets[&alloca]
    }

    /// The occupancies between which register allocation may choose.
    pub fn limits(&self, target: &Target, attributes: &Attributes, dynamic_lds: u32) -> Limits {
        let threads = attributes.max_workgroup_size();
        let (least, most) = attributes.waves_per_unit.unwrap_or((1, u32::MAX));
        let min_waves = target.waves_for_workgroup(threads).max(least).min(target.processor.max_waves);
        let lds = (self.lds as u32).saturating_add(dynamic_lds);
        let max_waves = target.occupancy_by_lds(lds, threads).min(most).max(min_waves);
        // A kernel that allows the largest workgroups says nothing of those that it will get.
        let is_exact =
            attributes.required_workgroup_size.is_some() || threads < Attributes::default().max_workgroup_size();
        let is_even = threads.is_multiple_of(target.wave.lanes() * target.workgroup_simds());
        Limits {
            min_waves,
            max_waves,
            wave_step: if is_exact && is_even { target.waves_for_workgroup(threads) } else { 1 },
            private_bytes: self.scratch as u32,
            is_subroutine: self.is_subroutine,
            has_dynamic_stack: attributes.derived.has_dynamic_stack,
            registers: [None, attributes.derived.meets_other_code.then(|| shared_vector_file(target, min_waves).0)],
            has_snippets: !self.snippets.all.is_empty(),
            kept_accumulators: self.snippets.accumulators,
            ..Limits::default()
        }
    }
}

/// `position` is where to point if the bytes are too many.
pub(crate) fn check_scratch(target: &Target, bytes: u64, position: Position) -> Result<(), Diagnostic> {
    let limit = target.processor.max_wave_scratch / target.wave.lanes();
    if bytes > limit.into() {
        return Err(Diagnostic::new(
            position,
            format!("a thread needs {bytes} bytes of private memory, and the limit is {limit}"),
        ));
    }
    Ok(())
}
