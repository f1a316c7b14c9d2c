//! Writes modules and functions. Reading the text gives the same IR again.

mod body;

pub use body::Printer;

use super::FORMAT_VERSION;
use super::words::{ARGUMENT_SWITCHES, FLUSHES, FUNCTION_SWITCHES, LINKAGE_SWITCHES, Switch};
use crate::ir::{
    AddressSpace, Alias, Argument, Attributes, Function, FunctionKind, Global, Initializer, Linkage, Module,
};
use crate::text::{escaped, quoted, separated};
use std::fmt::{self, Display, Formatter};

/// A whole `.ir` file.
pub fn print(module: &Module) -> String {
    fmt::from_fn(|f| {
        write_header(f, module)?;
        for global in module.globals.values() {
            write_global(f, module, global)?;
        }
        module.functions.values().try_for_each(|function| write!(f, "\n{}", Printer::new(module, function)))
    })
    .to_string()
}

/// The function need not be one of the module's, nor be valid.
pub fn print_function(module: &Module, function: &Function) -> String {
    Printer::new(module, function).to_string()
}

fn write_header(f: &mut Formatter<'_>, module: &Module) -> fmt::Result {
    writeln!(f, "gpuc {FORMAT_VERSION}")?;
    if let Some(processor) = &module.processor {
        writeln!(f, "target {}", quoted(processor))?;
    }
    if let Some(features) = &module.features {
        writeln!(f, "features {}", escaped(features.as_bytes()))?;
    }
    if let Some(version) = module.code_object_version {
        writeln!(f, "code_object_version {version}")?;
    }
    if let Some([major, minor]) = module.opencl_version {
        writeln!(f, "opencl({major}, {minor})")?;
    }
    for format in &module.printf_formats {
        writeln!(f, "printf_format {}", escaped(format.as_bytes()))?;
    }
    if module.globals.is_empty() { Ok(()) } else { writeln!(f) }
}

fn write_global(f: &mut Formatter<'_>, module: &Module, global: &Global) -> fmt::Result {
    if let Initializer::Function(_) = global.initializer {
        return Ok(());
    }
    let Global { size, alignment, .. } = global;
    write!(f, "{} @{}: [{size} x i8] align({alignment})", global.space.name(), quoted(&global.name))?;
    if global.read_only != (global.space == AddressSpace::Constant) {
        f.write_str(if global.read_only { " readonly" } else { " writable" })?;
    }
    if global.exported {
        f.write_str(" exported")?;
    }
    write!(f, "{}", linkage(&global.linkage))?;
    global.fixed_address.map_or(Ok(()), |address| write!(f, " at({address})"))?;
    for Alias { name, offset, size, linkage: own } in &global.aliases {
        let comma = if *own == Linkage::default() { "" } else { "," };
        write!(f, " alias(@{}, {offset}, {size}{comma}{})", quoted(name), linkage(own))?;
    }
    match &global.initializer {
        Initializer::External => f.write_str(" external")?,
        Initializer::Undefined | Initializer::Function(_) => {}
        Initializer::Zero => f.write_str(" = zero")?,
        Initializer::Bytes { bytes, relocations } => {
            write!(f, " = {}", escaped(bytes))?;
            for relocation in relocations {
                let target = quoted(&module.globals[relocation.target].name);
                write!(f, "\n  {}({}, @{target}, {})", relocation.form.name(), relocation.offset, relocation.addend)?;
            }
        }
    }
    writeln!(f)
}

fn linkage(linkage: &Linkage) -> impl Display {
    fmt::from_fn(move |f| write!(f, "{}{}", switches(&LINKAGE_SWITCHES, linkage), string("section", &linkage.section)))
}

/// A word with its text in brackets, if there is a text.
fn string(word: &'static str, text: &Option<String>) -> impl Display {
    fmt::from_fn(move |f| text.as_ref().map_or(Ok(()), |text| write!(f, " {word}({})", escaped(text.as_bytes()))))
}

fn switches<T: Clone>(table: &'static [Switch<T>], of: &T) -> impl Display + use<T> {
    let mut copy = of.clone();
    table.iter().filter(|(_, field)| *field(&mut copy)).flat_map(|(word, _)| [" ", word]).collect::<String>()
}

impl Printer<'_> {
    /// From `kernel` or `function` up to the body's brace.
    pub fn signature(&self) -> impl Display {
        let function = self.function;
        fmt::from_fn(move |f| {
            let keyword = if function.kind == FunctionKind::Kernel { "kernel" } else { "function" };
            let arguments =
                (0..function.arguments.len()).map(|index| fmt::from_fn(move |f| self.write_argument(f, index)));
            write!(f, "{keyword} @{}({})", quoted(&function.name), separated(arguments))?;
            if function.result != crate::ir::Type::VOID {
                write!(f, ": {}", self.ty(function.result))?;
            }
            write_attributes(f, &function.attributes)
        })
    }

    fn write_argument(&self, f: &mut Formatter<'_>, index: usize) -> fmt::Result {
        let function = self.function;
        let argument @ Argument { ty, alignment, .. } = &function.arguments[index];
        let parameters = if function.block_count() == 0 { &[] } else { function.parameters(function.entry()) };
        if let Some(&parameter) = parameters.get(index) {
            write!(f, "{}: ", self.value(parameter))?;
        }
        write!(f, "{}{}", self.ty(*ty), switches(&ARGUMENT_SWITCHES, argument))?;
        for (word, pointee) in [("byref", argument.by_reference), ("byval", argument.by_value)] {
            pointee.map_or(Ok(()), |pointee| write!(f, " {word}({})", self.ty(pointee)))?;
        }
        alignment.map_or(Ok(()), |alignment| write!(f, " align({alignment})"))?;
        let Some(source) = function.attributes.source_arguments.as_ref().and_then(|all| all.get(index)) else {
            return Ok(());
        };
        let fields = [&source.name, &source.type_name, &source.access, &source.qualifiers];
        write!(f, " source({})", separated(fields.iter().map(|field| escaped(field.as_bytes()))))?;
        string("object", &Some(source.object_type.clone()).filter(|name| !name.is_empty())).fmt(f)
    }
}

fn write_attributes(f: &mut Formatter<'_>, attributes: &Attributes) -> fmt::Result {
    if let Some(sides) = attributes.required_workgroup_size {
        write!(f, " workgroup_size({})", separated(sides))?;
    }
    for (word, range) in [("threads", attributes.flat_workgroup_size), ("waves", attributes.waves_per_unit)] {
        range.map_or(Ok(()), |(least, most)| write!(f, " {word}({least}, {most})"))?;
    }
    for (word, mode) in [(" flush_f32", attributes.f32_denormals), (" flush_f16_f64", attributes.other_denormals)] {
        FLUSHES.iter().filter(|(_, known)| *known == mode).try_for_each(|(suffix, _)| write!(f, "{word}{suffix}"))?;
    }
    write!(f, "{}{}", switches(&FUNCTION_SWITCHES, attributes), linkage(&attributes.linkage))?;
    write!(f, "{}{}", string("processor", &attributes.processor), string("own_features", &attributes.features))?;
    if attributes.reserved_lds > 0 {
        write!(f, " reserved_lds({})", attributes.reserved_lds)?;
    }
    if !attributes.unused_services.is_empty() {
        write!(f, " without({})", separated(attributes.unused_services.names()))?;
    }
    Ok(())
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.function.block_count() == 0 {
            return writeln!(f, "{}", self.signature());
        }
        writeln!(f, "{} {{", self.signature())?;
        self.function.blocks().try_for_each(|block| self.block(block).fmt(f))?;
        writeln!(f, "}}")
    }
}
