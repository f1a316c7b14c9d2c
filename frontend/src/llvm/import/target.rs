//! What a module says of its target: the triple, the data layout, address spaces and calling conventions.

use super::{Importer, unsupported};
use crate::Position;
use crate::ir::{AddressSpace, Aggregates, FunctionKind, Type};
use crate::text::{Extent, Parsed, fail};

/// That of LLVM 22. Checking it entry by entry would take a tenth of the time to read a small kernel.
const USUAL_LAYOUT: &str = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-\
    p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9";

impl Importer<'_> {
    pub fn triple(&mut self, triple: &str, position: Position) -> Parsed<()> {
        let architecture = triple.split('-').next().unwrap_or_default();
        if let Some(version) = architecture.strip_prefix("amdgpu").filter(|version| version.contains('.'))
            && self.symbols.input_count() == 1
        {
            self.processor_of_triple = Some(format!("gfx{}", version.replace('.', "")));
        }
        if self.extent == Extent::Kernels && !triple.is_empty() && !is_our_triple(triple) {
            let advice = "have the front end target `amdgcn-amd-amdhsa`";
            return fail(position, format!("this is LLVM IR for another target, `{triple}`: {advice}"));
        }
        Ok(())
    }

    /// Types are always laid out as on `amdgcn`, so an entry that says otherwise is refused (LangRef, "Data Layout").
    /// One that is left out has the target's value, as in llc.
    pub fn data_layout(&self, layout: &str, position: Position) -> Parsed<()> {
        if layout == USUAL_LAYOUT {
            return Ok(());
        }
        match layout.split('-').find(|entry| !agrees(entry).unwrap_or(false)) {
            Some(entry) if self.extent == Extent::Kernels => {
                fail(position, format!("the data layout's `{entry}` is not that of `amdgcn`"))
            }
            _ => Ok(()),
        }
    }

    /// What a definition is, by the name of its calling convention.
    pub fn function_kind(&self, convention: &str, position: Position) -> Parsed<FunctionKind> {
        match convention {
            "amdgpu_kernel" | "spir_kernel" => return Ok(FunctionKind::Kernel),
            "amdgpu_vs" | "amdgpu_gs" | "amdgpu_ps" | "amdgpu_cs" | "amdgpu_hs" | "amdgpu_es" | "amdgpu_ls" => {
                self.refuse(position, format_args!("the graphics stage `{convention}`"))?;
            }
            _ => {}
        }
        Ok(FunctionKind::Subroutine)
    }

    pub fn comdat(&self, kind: &str, position: Position) -> Parsed<()> {
        if kind == "any" { Ok(()) } else { unsupported(position, format!("a comdat of the kind `{kind}`")) }
    }

    /// Of a function that is used.
    pub(super) fn check_convention(&self, convention: &str, position: Position) -> Parsed<()> {
        if matches!(convention, "amdgpu_gfx_whole_wave" | "amdgpu_cs_chain" | "amdgpu_cs_chain_preserve") {
            self.refuse(position, format_args!("the calling convention `{convention}`"))?;
        }
        Ok(())
    }

    /// The first kernel's processor and features become the module's, and other kernels keep only what differs.
    pub(super) fn share_first_target(&mut self) {
        let module = &mut self.module;
        let kernels = || module.kernels().map(|id| &module.functions[id].attributes);
        let processor = kernels().find_map(|own| own.processor.clone()).or(self.processor_of_triple.take());
        let features = kernels().next().and_then(|own| own.features.clone());
        for entry in
            module.functions.values_mut().filter(|it| it.kind == FunctionKind::Kernel || it.attributes.exported)
        {
            let own = &mut entry.attributes;
            own.processor.take_if(|own| Some(&*own) == processor.as_ref());
            own.features = (own.features != features).then(|| own.features.take().unwrap_or_default());
        }
        (module.processor, module.features) = (processor, features);
    }
}

/// The calling conventions that matter here, by LLVM's number. Others have no name.
pub fn convention_name(number: u64) -> &'static str {
    match number {
        76 => "spir_kernel",
        87 => "amdgpu_vs",
        88 => "amdgpu_gs",
        89 => "amdgpu_ps",
        90 => "amdgpu_cs",
        91 => "amdgpu_kernel",
        93 => "amdgpu_hs",
        95 => "amdgpu_ls",
        96 => "amdgpu_es",
        100 => "amdgpu_gfx",
        104 => "amdgpu_cs_chain",
        105 => "amdgpu_cs_chain_preserve",
        124 => "amdgpu_gfx_whole_wave",
        _ => "",
    }
}

#[inline]
pub fn address_space(number: u32, position: Position) -> Parsed<AddressSpace> {
    AddressSpace::from_number(number).map_or_else(|| unsupported(position, format!("address space {number}")), Ok)
}

/// Whether a target triple means an AMD GPU under the HSA runtime.
pub fn is_our_triple(triple: &str) -> bool {
    let mut parts = triple.split('-');
    let is_amd_gpu = parts.next().is_some_and(|first| first == "amdgcn" || first.starts_with("amdgpu"));
    is_amd_gpu && !parts.any(|part| matches!(part, "amdpal" | "mesa3d"))
}

/// Nothing if the entry is malformed.
fn agrees(entry: &str) -> Option<bool> {
    let (kind, rest) = entry.split_at(entry.find(|letter: char| !letter.is_ascii_alphabetic()).unwrap_or(entry.len()));
    let number = |index: usize| rest.split(':').nth(index)?.parse::<u32>().ok();
    let is_natural = |bits: u32, alignment: u32| bits.div_ceil(8).checked_next_power_of_two() == Some(alignment / 8);
    Some(match kind {
        // Mangling, the stack, default address spaces and native widths move no byte.
        "e" | "m" | "S" | "A" | "G" | "P" | "n" | "ni" | "Fi" | "Fn" => true,
        "" => rest.is_empty(),
        "a" => number(1)? <= 8,
        "f" | "v" => is_natural(number(0)?, number(1)?),
        "i" => {
            let bits = number(0).filter(|bits| (1..=Type::MAX_INT_BITS).contains(bits))?;
            Aggregates::default().alignment(Type::int(bits)) * 8 == number(1)?
        }
        "p" | "pu" | "pe" | "pue" => match AddressSpace::from_number(number(0).unwrap_or(0)) {
            None if number(0) == Some(7) => [number(1)?, number(2)?, number(4)?] == [160, 256, 32],
            Some(AddressSpace::BufferResource) | None => true,
            Some(space) => {
                let bits = space.pointer_bits();
                [number(1)?, number(2)?, number(4).unwrap_or(bits)] == [bits; 3]
            }
        },
        _ => false,
    })
}

#[test]
fn the_usual_layout_agrees() {
    assert!(USUAL_LAYOUT.split('-').all(|entry| agrees(entry) == Some(true)));
}
