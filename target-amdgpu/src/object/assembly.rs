//! An assembly file, which LLVM's assembler turns into the same code, descriptors and data.

use super::Kernel;
use super::elf::section_name;
use super::image::{Image, SectionKind, Symbol, is_exported};
use crate::finish::EndPadding;
use gpuc_frontend::Diagnostic;
use gpuc_frontend::ir::{Global, GlobalId, Initializer};
use gpuc_isa_amdgpu::KernelDescriptor;
use std::fmt::{self, Write};

impl Image<'_> {
    pub fn to_assembly(&self) -> Result<String, Diagnostic> {
        if let Some(symbol) = self.symbols.iter().find(|symbol| !can_be_spelled(symbol)) {
            let message =
                format!("the assembler cannot take the name `{}`; rename it, or write an object", symbol.name);
            return Err(Diagnostic::new(symbol.position, message));
        }
        let mut text = String::new();
        self.write_assembly(&mut text).expect("writing to a string cannot fail");
        Ok(text)
    }

    fn write_assembly(&self, out: &mut String) -> fmt::Result {
        writeln!(out, "\t.amdgcn_target \"{}\"\n\t.amdhsa_code_object_version {}", self.target_id(), self.version)?;
        self.kernels.iter().enumerate().try_for_each(|(index, kernel)| self.write_kernel(out, index, kernel))?;
        let EndPadding { word, alignment, size, .. } = EndPadding::new(self.target);
        writeln!(out, "\n\t.text\n\t.p2alignl {}, {word:#x}\n\t.fill {}, 4, {word:#x}", alignment.ilog2(), size / 4)?;
        self.globals.iter().try_for_each(|&id| self.write_global(out, &self.module.globals[id]))?;
        // JSON is YAML. Without a tag, the assembler takes a name such as "true" for a boolean, quoted or not.
        let metadata = serde_json::to_string_pretty(&self.metadata()).expect("metadata is plain data");
        writeln!(out, "\n\t.amdgpu_metadata")?;
        metadata.lines().try_for_each(|line| writeln!(out, "{}", line.replacen(r#"": ""#, r#"": !str ""#, 1)))?;
        writeln!(out, "\t.end_amdgpu_metadata")
    }

    fn write_kernel(&self, out: &mut String, index: usize, kernel: &Kernel) -> fmt::Result {
        let name = symbol(&kernel.metadata.name);
        let global_name = |id: u32| symbol(&self.module.globals[GlobalId::from_u32(id)].name);
        writeln!(out, "\n\t.text\n\t.globl {name}\n\t.protected {name}\n\t.type {name},@function")?;
        writeln!(out, "\t.p2align {}\n{name}:", KernelDescriptor::ENTRY_ALIGNMENT.ilog2())?;
        write!(out, "{}", kernel.code.assembly(&format!(".L{index}_"), &global_name))?;
        writeln!(
            out,
            "\t.size {name}, {}\n\n\t.rodata\n\t.p2align {}",
            kernel.code.bytes.len(),
            KernelDescriptor::SIZE.ilog2()
        )?;
        let directives = kernel.descriptor.directives(self.target, kernel.code.registers);
        writeln!(out, "\t.amdhsa_kernel {name}\n{directives}\t.end_amdhsa_kernel")
    }

    fn write_global(&self, out: &mut String, global: &Global) -> fmt::Result {
        let name = symbol(&global.name);
        let Some(section) = SectionKind::of(global) else { return Ok(()) };
        writeln!(out, "\n\t.type {name},@object")?;
        if is_exported(global) {
            writeln!(out, "\t.globl {name}\n\t.protected {name}")?;
        }
        writeln!(out, "\t{}\n\t.p2align {}\n{name}:", section_name(section), global.alignment.ilog2())?;
        let mut written = 0;
        if let Initializer::Bytes { bytes, relocations } = &global.initializer {
            let mut relocations = relocations.clone();
            relocations.sort_unstable_by_key(|address| address.offset);
            for address in relocations {
                write_bytes(out, &bytes[written..address.offset as usize])?;
                writeln!(out, "\t.quad {}{:+}", symbol(&self.module.globals[address.target].name), address.addend)?;
                written = address.offset as usize + 8;
            }
            write_bytes(out, &bytes[written..])?;
            written = bytes.len();
        }
        if global.size > written as u64 {
            writeln!(out, "\t.zero {}", global.size - written as u64)?;
        }
        writeln!(out, "\t.size {name}, {}", global.size)
    }
}

fn write_bytes(out: &mut String, bytes: &[u8]) -> fmt::Result {
    for line in bytes.chunks(16) {
        let numbers: Vec<String> = line.iter().map(u8::to_string).collect();
        writeln!(out, "\t.byte {}", numbers.join(", "))?;
    }
    Ok(())
}

/// The assembler keeps some names for its labels and sections, and reads no escapes after `.amdhsa_kernel`.
fn can_be_spelled(symbol: &Symbol<'_>) -> bool {
    let is_taken = symbol.name.starts_with(".L") || SectionKind::ALL.map(section_name).contains(&symbol.name);
    !(is_taken || symbol.section == Some(SectionKind::Text) && symbol.name.contains(['"', '\\']))
}

/// Quoted, unless the assembler reads it as one identifier.
fn symbol(name: &str) -> String {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
    if is_word && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        return name.into();
    }
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}
