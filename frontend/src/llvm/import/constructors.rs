//! Constructors and destructors. The runtime launches one kernel, in one thread, when it loads an object, and another
//! when it unloads it (AMDGPUUsage, "Code Object V5 Metadata", `.kind`).

use super::{Call, Decoder, Importer, SymbolId, unsupported};
use crate::ir::{Flags, Function, FunctionKind, Opcode, Type};
use crate::text::Parsed;

impl<'a> Importer<'a> {
    /// Makes the kernel that calls what `llvm.global_ctors` or `llvm.global_dtors` lists.
    pub(super) fn export_constructors(&mut self, decoder: &mut dyn Decoder<'a>, list: SymbolId) -> Parsed<()> {
        let (is_load, position) = (self.symbols[list].name == "llvm.global_ctors", self.symbols[list].position);
        let [name, array] = if is_load {
            ["amdgcn.device.init", "__init_array_start"]
        } else {
            ["amdgcn.device.fini", "__fini_array_start"]
        };
        let has = |name| self.symbols.of_input(0).any(|id| self.symbols[id].name == name);
        match (has(name), has(array)) {
            (_, true) => {
                return unsupported(position, format!("a constructor or destructor that is found through `{array}`"));
            }
            // As in llc, the module's own kernel takes the place of ours.
            (true, false) => return Ok(()),
            _ => {}
        }
        let mut entries = self.entries(decoder, list)?;
        if entries.is_empty() {
            return Ok(());
        }
        entries.sort_by_key(|&(priority, _)| priority);
        if !is_load {
            entries.reverse();
        }
        let mut kernel = Function::new(name, FunctionKind::Kernel);
        (kernel.position, kernel.attributes.flat_workgroup_size) = (position, Some((1, 1)));
        (kernel.attributes.runs_at_load, kernel.attributes.runs_at_unload) = (is_load, !is_load);
        self.begin_body(kernel, 0);
        for (_, function) in entries {
            let (callee, name) = (self.callee(function, position)?, self.symbols[function].name.clone());
            self.call(&name, callee, &mut Call::new(Type::VOID, Flags::empty()))?;
        }
        self.terminator(Opcode::Return, &[]);
        let id = self.module.functions.push(Function::new(name, FunctionKind::Kernel));
        self.body.finish(&mut self.module.functions[id]);
        Ok(())
    }

    /// The priority and the function of each entry. One whose function is null is left out.
    fn entries(&mut self, decoder: &mut dyn Decoder<'a>, list: SymbolId) -> Parsed<Vec<(u64, SymbolId)>> {
        let (_, array) = self.symbolic_constant(decoder, list)?;
        let (function, mut entries) = (&self.body.function, Vec::new());
        for &entry in function.operands(array) {
            let &[priority, address, ..] = function.operands(entry) else { continue };
            match (function.constant_bits(priority), self.symbolic_address(address)) {
                (Some(priority), Some((symbol, 0))) => entries.push((priority, symbol)),
                _ if function.constant_bits(address) == Some(0) => {}
                _ => return unsupported(self.position, "this expression as a constructor or destructor"),
            }
        }
        Ok(entries)
    }
}
