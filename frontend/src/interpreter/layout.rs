//! Where a launch puts things. Buffers, segments and apertures are where the emulator has them.

use super::{Argument, ErrorKind, Launch};
use crate::ir::{AddressSpace, Function, FunctionId, GlobalId, Initializer, Module, Opcode};
use cranelift_entity::SecondaryMap;

pub const GLOBALS: u64 = 0x5900_0000_0000;
pub const KERNARG: u64 = 0x5910_0000_0000;
pub const DISPATCH_PACKET: u64 = 0x5920_0000_0000;
pub const QUEUE: u64 = 0x5930_0000_0000;
/// The high halves of the flat addresses of LDS and of private memory.
pub const SHARED_APERTURE: u64 = 0x0001_0000;
pub const PRIVATE_APERTURE: u64 = 0x0002_0000;

const MOST_LDS: u64 = 1 << 20;
const MOST_GLOBALS: u64 = 1 << 32;
/// Left between global variables, so that an access beyond one does not reach the next.
const GAP: u64 = 4096;

pub const fn buffer(argument: usize) -> u64 {
    0x5a00_ffff_ff00 + ((argument as u64) << 34)
}

pub struct Layout {
    /// Each in its own address space.
    pub globals: SecondaryMap<GlobalId, u64>,
    /// By their addresses.
    pub functions: rustc_hash::FxHashMap<u64, FunctionId>,
    pub static_lds: u64,
    pub lds: u64,
    /// For each argument, its offset in the segment and its bytes there.
    pub arguments: Vec<(usize, Vec<u8>)>,
    pub hidden_arguments: usize,
}

impl Layout {
    pub fn new(
        module: &Module,
        kernel: &Function,
        functions: &[(Option<FunctionId>, &Function)],
        launch: &Launch,
    ) -> Result<Self, ErrorKind> {
        let mut layout = Self {
            globals: SecondaryMap::new(),
            functions: Default::default(),
            static_lds: 0,
            lds: 0,
            arguments: Vec::new(),
            hidden_arguments: 0,
        };
        layout.place_globals(module)?;
        layout.place_lds(module, kernel, functions, launch)?;
        layout.place_arguments(module, kernel, launch)?;
        Ok(layout)
    }

    fn place_globals(&mut self, module: &Module) -> Result<(), ErrorKind> {
        let mut end = 0;
        for (id, global) in module.globals.iter().filter(|(_, global)| global.space != AddressSpace::Local) {
            if global.initializer == Initializer::External && global.linkage.weak {
                continue;
            }
            let size = global.size.saturating_add(GAP);
            self.globals[id] = GLOBALS + take(&mut end, size, global.alignment, MOST_GLOBALS)?;
            if let Initializer::Function(function) = global.initializer {
                self.functions.insert(self.globals[id], function);
            }
        }
        Ok(())
    }

    /// Only the variables that the kernel names take room. The dynamic ones all start where those end.
    fn place_lds(
        &mut self,
        module: &Module,
        kernel: &Function,
        functions: &[(Option<FunctionId>, &Function)],
        launch: &Launch,
    ) -> Result<(), ErrorKind> {
        let nodes =
            functions.iter().flat_map(|(_, function)| super::program::values(function).map(|value| function[value]));
        let addresses = nodes.filter(|node| node.opcode == Opcode::GlobalAddress);
        let mut used: Vec<_> = addresses.map(|node| node.global()).collect();
        used.retain(|&id| module.globals[id].space == AddressSpace::Local);
        used.sort();
        used.dedup();
        self.lds = kernel.attributes.reserved_lds.into();
        for (id, address) in used.iter().filter_map(|&id| Some((id, module.globals[id].fixed_address?))) {
            let mut end = address.into();
            self.globals[id] = take(&mut end, module.globals[id].size, 1, MOST_LDS)?;
            self.lds = self.lds.max(end);
        }
        used.retain(|&id| module.globals[id].fixed_address.is_none());
        let (dynamic, fixed): (Vec<_>, Vec<_>) = used.into_iter().partition(|&id| module.globals[id].is_dynamic());
        for id in fixed {
            let global = &module.globals[id];
            self.globals[id] = take(&mut self.lds, global.size, global.alignment, MOST_LDS)?;
        }
        let alignment = dynamic.iter().map(|&id| module.globals[id].alignment).max().unwrap_or(1);
        self.static_lds = take(&mut self.lds, launch.dynamic_lds.into(), alignment, MOST_LDS)?;
        for id in dynamic {
            self.globals[id] = self.static_lds;
        }
        Ok(())
    }

    fn place_arguments(&mut self, module: &Module, kernel: &Function, launch: &Launch) -> Result<(), ErrorKind> {
        let mut end = 0usize;
        for (index, (declared, given)) in kernel.arguments.iter().zip(&launch.arguments).enumerate() {
            let ty = declared.by_reference.unwrap_or(declared.ty);
            let alignment = declared.by_reference.and(declared.alignment).unwrap_or(module.aggregates.alignment(ty));
            let bytes = match given {
                Argument::Bytes(bytes) => bytes.clone(),
                Argument::Buffer(_) => buffer(index).to_le_bytes().into(),
                Argument::Local(size) => {
                    (take(&mut self.lds, (*size).into(), 16, MOST_LDS)? as u32).to_le_bytes().into()
                }
            };
            let (least, size) = (super::word::stored_size(&module.aggregates, ty), module.aggregates.size(ty) as usize);
            if !(least..=size).contains(&bytes.len()) {
                return Err(ErrorKind::Launch(format!("argument {index} takes {size} bytes, not {}", bytes.len())));
            }
            let offset = end.next_multiple_of(alignment as usize);
            self.arguments.push((offset, bytes));
            end = offset + size;
        }
        self.hidden_arguments = end.next_multiple_of(8);
        Ok(())
    }
}

/// Takes aligned room from the end of an area, and gives its offset.
pub fn take(end: &mut u64, size: u64, alignment: u32, most: u64) -> Result<u64, ErrorKind> {
    let start = end.next_multiple_of(alignment.max(1).into());
    *end = start.checked_add(size).filter(|&end| end <= most).ok_or(ErrorKind::Unsupported("so much memory"))?;
    Ok(start)
}
