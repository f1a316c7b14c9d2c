//! An assembly file, which LLVM's assembler turns into the same code, descriptors and data.

use super::Kernel;
use super::image::Image;
use super::sections::{Section, SectionKind};
use super::symbols::{Exposure, Reach, Symbol};
use crate::finish::Code;
use gpuc_frontend::ir::{Global, GlobalId, Initializer, RelocationForm, SourceLine};
use gpuc_frontend::{Diagnostic, Position};
use gpuc_isa_amdgpu::KernelDescriptor;
use std::fmt::{self, Write};

impl Image<'_> {
    pub fn to_assembly(&self) -> Result<String, Diagnostic> {
        if let Some(symbol) = self.symbols.iter().find(|symbol| !self.can_be_spelled(symbol)) {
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
        for (number, file) in (1..).zip(self.sources().map_or(&[][..], |sources| sources.files())) {
            writeln!(out, "\t.file {number} {} {}", string(&file.directory), string(&file.name))?;
        }
        self.kernels.iter().enumerate().try_for_each(|(index, kernel)| self.write_kernel(out, index, kernel))?;
        for (&id, own) in self.globals.iter().zip(&self.symbols).filter(|(_, own)| own.is_code) {
            self.write_code(out, own, self.subroutines[&id], own.position, &format!(".Lf{}_", id.as_u32()))?;
        }
        let (word, alignment, size) = self.end_padding();
        for text in self.sections.iter().filter(|section| section.kind == SectionKind::Text && section.is_used) {
            let (start, count) = (directive(text), size / 4);
            writeln!(out, "\n\t{start}\n\t.p2alignl {}, {word:#x}\n\t.fill {count}, 4, {word:#x}", alignment.ilog2())?;
        }
        for (&id, own) in self.globals.iter().zip(&self.symbols).filter(|(_, own)| !own.is_code) {
            self.write_global(out, &self.module.globals[id], own)?;
        }
        // JSON is YAML. Without a tag, the assembler takes a name such as "true" for a boolean, quoted or not.
        let metadata = serde_json::to_string_pretty(&self.metadata()).expect("metadata is plain data");
        writeln!(out, "\n\t.amdgpu_metadata")?;
        for line in metadata.lines() {
            let is_member = line.trim_start().starts_with("\".") || line.trim_start().starts_with("\"amdhsa.");
            writeln!(out, "{}", line.replacen(r#"": ""#, r#"": !str ""#, is_member.into()))?;
        }
        writeln!(out, "\t.end_amdgpu_metadata")
    }

    fn write_kernel(&self, out: &mut String, index: usize, kernel: &Kernel) -> fmt::Result {
        let name = symbol(&kernel.metadata.name);
        self.write_code(out, self.code_symbol(index), &kernel.code, kernel.position, &format!(".L{index}_"))?;
        writeln!(out, "\n\t.rodata\n\t.p2align {}", KernelDescriptor::SIZE.ilog2())?;
        let target = kernel.descriptor.target(*self.target);
        let directives = kernel.descriptor.directives(&target, kernel.code.registers);
        writeln!(out, "\t.amdhsa_kernel {name}\n{directives}\t.end_amdhsa_kernel")
    }

    /// `labels` is what those of this code start with.
    fn write_code(
        &self,
        out: &mut String,
        own: &Symbol<'_>,
        code: &Code,
        position: Position,
        labels: &str,
    ) -> fmt::Result {
        let name = symbol(own.name);
        let global_name = |id: u32| symbol(&self.module.globals[GlobalId::from_u32(id)].name);
        writeln!(out, "\n\t{}", directive(&self.sections[own.section.expect("the code is here")]))?;
        write_exposure(out, &name, own.exposure)?;
        writeln!(out, "\t.type {name},@function\n\t.p2align {}\n{name}:", KernelDescriptor::ENTRY_ALIGNMENT.ilog2())?;
        if let Some(sources) = self.sources() {
            let (mut written, mut wanted) = (None, sources.line(position));
            for (origin, text) in code.assembly_lines(labels, global_name) {
                wanted = sources.line(origin.position).or(wanted);
                if let Some(SourceLine { file, line, column }) =
                    wanted.filter(|_| std::mem::replace(&mut written, wanted) != wanted)
                {
                    writeln!(out, "\t.loc {} {line} {column}", file + 1)?;
                }
                out.push_str(&text);
            }
        } else {
            write!(out, "{}", code.assembly(labels, global_name))?;
        }
        writeln!(out, "\t.size {name}, {}", own.size)
    }

    fn write_global(&self, out: &mut String, global: &Global, own: &Symbol<'_>) -> fmt::Result {
        let name = symbol(&global.name);
        let Some(section) = own.section else {
            for (holds, word) in [(own.exposure.is_weak, "weak"), (own.exposure.reach == Reach::Link, "hidden")] {
                holds.then(|| writeln!(out, "\n\t.{word} {name}")).transpose()?;
            }
            return Ok(());
        };
        writeln!(out, "\n\t.type {name},@object")?;
        write_exposure(out, &name, own.exposure)?;
        writeln!(out, "\t{}\n\t.p2align {}\n{name}:", directive(&self.sections[section]), global.alignment.ilog2())?;
        let mut written = 0;
        if let Initializer::Bytes { bytes, relocations } = &global.initializer {
            let mut relocations = relocations.clone();
            relocations.sort_unstable_by_key(|address| address.offset);
            for address in relocations {
                write_bytes(out, &bytes[written..address.offset as usize])?;
                let (directive, specifier) = match address.form {
                    RelocationForm::Distance32 => ("long", "@rel32@lo"),
                    RelocationForm::Distance64 => ("quad", "@rel64"),
                    _ => ("quad", ""),
                };
                let target = symbol(&self.module.globals[address.target].name);
                writeln!(out, "\t.{directive} {target}{specifier}{:+}", address.addend)?;
                written = address.offset as usize + address.form.bytes();
            }
            write_bytes(out, &bytes[written..])?;
            written = bytes.len();
        }
        if global.size > written as u64 {
            writeln!(out, "\t.zero {}", global.size - written as u64)?;
        }
        writeln!(out, "\t.size {name}, {}", global.size)?;
        for alias in &global.aliases {
            let other = symbol(&alias.name);
            write_exposure(out, &other, Exposure::new(true, &alias.linkage))?;
            writeln!(out, "\t.set {other}, {name}+{}\n\t.size {other}, {}", alias.offset, alias.size)?;
        }
        Ok(())
    }

    /// The assembler keeps some names for its labels and sections, and reads no escapes after `.amdhsa_kernel`.
    fn can_be_spelled(&self, symbol: &Symbol<'_>) -> bool {
        let is_taken = symbol.name.starts_with(".L") || self.sections.iter().any(|section| section.name == symbol.name);
        let has_escapes = |name: &str| name.contains(['"', '\\']);
        let is_in_odd_section = symbol.section.is_some_and(|index| has_escapes(self.sections[index].name));
        !(is_taken || is_in_odd_section || symbol.is_code && has_escapes(symbol.name))
    }
}

fn write_exposure(out: &mut String, name: &str, exposure: Exposure) -> fmt::Result {
    let binding = if exposure.is_weak { "weak" } else { "globl" };
    match exposure.reach {
        Reach::Object => Ok(()),
        Reach::Link => writeln!(out, "\t.{binding} {name}\n\t.hidden {name}"),
        Reach::Host => writeln!(out, "\t.{binding} {name}\n\t.protected {name}"),
    }
}

/// What makes a section the current one.
fn directive(section: &Section<'_>) -> String {
    let kind = match section.kind {
        kind if kind.usual_name() == section.name => return section.name.into(),
        SectionKind::ReadOnly => r#""a",@progbits"#,
        SectionKind::Text => r#""ax",@progbits"#,
        SectionKind::Data => r#""aw",@progbits"#,
        SectionKind::Zeroed => r#""aw",@nobits"#,
    };
    format!(".section \"{}\",{kind}", section.name)
}

fn write_bytes(out: &mut String, bytes: &[u8]) -> fmt::Result {
    for line in bytes.chunks(16) {
        let numbers: Vec<String> = line.iter().map(u8::to_string).collect();
        writeln!(out, "\t.byte {}", numbers.join(", "))?;
    }
    Ok(())
}

/// Quoted, unless the assembler reads it as one identifier.
fn symbol(name: &str) -> String {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
    if is_word && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
        return name.into();
    }
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""))
}

/// In quotes, with any odd byte in octal.
fn string(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        text.bytes().try_for_each(|byte| match byte {
            b' '..=b'~' if !matches!(byte, b'"' | b'\\') => f.write_char(byte.into()),
            _ => write!(f, "\\{byte:03o}"),
        })?;
        f.write_char('"')
    })
}
