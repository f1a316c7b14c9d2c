//! Gives addresses to global variables and to what a kernel keeps in LDS and in scratch memory.

use super::Selector;
use super::word::{Dword, Word};
use crate::machine::registers::SCC;
use crate::machine::{Limits, pseudo};
use gpuc_frontend::ir::{AddressSpace, Attributes, Global, GlobalId, Initializer, Module, Value};
use gpuc_frontend::{Diagnostic, Position};
use gpuc_isa_amdgpu::Target;
use gpuc_mir::{Class, Operation, Properties};

/// Sizes in bytes.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub lds: u64,
    /// For each lane.
    pub scratch: u64,
}

impl Frame {
    /// The occupancies between which register allocation may choose.
    pub fn limits(self, target: &Target, attributes: &Attributes) -> Limits {
        let threads = attributes.max_workgroup_size();
        let (least, most) = attributes.waves_per_unit.unwrap_or((1, u32::MAX));
        let min_waves = target.waves_for_workgroup(threads).max(least).min(target.processor.max_waves);
        let max_waves = target.occupancy_by_lds(self.lds as u32, threads).min(most).max(min_waves);
        Limits { min_waves, max_waves, private_bytes: self.scratch as u32, ..Limits::default() }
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

impl Selector<'_> {
    /// `addresses` are the values that stand for the globals that the kernel uses.
    pub(super) fn place_globals(&mut self, module: &Module, mut addresses: Vec<Value>) -> Result<(), Diagnostic> {
        let function = self.function;
        let id_of = |address: Value| function[address].global();
        self.frame.lds = function.attributes.reserved_lds.into();
        self.check_lds(function.position, "`amdgpu-lds-size`")?;
        // The most aligned first leaves the least padding. What a launch adds comes last, all at one address.
        addresses.sort_by_key(|&address| {
            let global = &module.globals[id_of(address)];
            (global.fixed_address.is_none(), global.is_dynamic(), std::cmp::Reverse(global.alignment), id_of(address))
        });
        let mut previous = None;
        for address in addresses {
            let id = id_of(address);
            let word = match previous {
                Some((same, word)) if same == id => word,
                _ => self.place_global(id, &module.globals[id])?,
            };
            self.define(address, &word.dwords());
            previous = Some((id, word));
        }
        Ok(())
    }

    fn check_lds(&self, position: Position, cause: impl std::fmt::Display) -> Result<(), Diagnostic> {
        let (limit, name) = (self.target.processor.lds_size, &self.function.name);
        if self.frame.lds > limit.into() {
            let message = format!("{cause} brings the LDS of `{name}` past the limit of {limit} bytes");
            return Err(Diagnostic::new(position, message));
        }
        Ok(())
    }

    fn place_global(&mut self, id: GlobalId, global: &Global) -> Result<Word, Diagnostic> {
        let refuse = |why: String| Err(Diagnostic::new(global.position, format!("`{}` {why}", global.name)));
        match global.space {
            AddressSpace::Local if !matches!(global.initializer, Initializer::Undefined | Initializer::External) => {
                refuse("is in LDS, which cannot have an initial value".into())
            }
            AddressSpace::Local => {
                let next = self.frame.lds.next_multiple_of(global.alignment.into());
                let start = global.fixed_address.map_or(next, u64::from);
                self.frame.lds = self.frame.lds.max(start.saturating_add(global.size));
                self.check_lds(global.position, format_args!("`{}`", global.name))?;
                Ok(Word::constant(start).lower())
            }
            AddressSpace::Global | AddressSpace::Constant | AddressSpace::Flat => {
                self.imports.extend((global.initializer == Initializer::External).then_some(id.as_u32()));
                let (definition, word) = self.new_word(Class::Scalar, 2);
                let operation =
                    Operation { modifiers: id.as_u32().into(), ..Operation::new(pseudo::ADDRESS, Properties::empty()) };
                self.push(operation, &[definition, SCC.into()], &[]);
                Ok(word)
            }
            space => refuse(format!("is a global variable in address space {}, which is not supported", space as u32)),
        }
    }

    pub(super) fn place_alloca(&mut self, alloca: Value) -> Result<(), Diagnostic> {
        let node = self.function[alloca];
        let start = self.frame.scratch.next_multiple_of(node.access().alignment.into());
        self.frame.scratch = start + u64::from(node.alloca_size());
        check_scratch(self.target, self.frame.scratch, node.position)?;
        self.define(alloca, &[Dword::constant(start as u32)]);
        Ok(())
    }
}
