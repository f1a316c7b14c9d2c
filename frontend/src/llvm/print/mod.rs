//! Writes a module for LLVM 22's tools. Intrinsics get no declarations and no suffixes, since LLVM infers both.

mod call;
mod function;
mod instruction;

use crate::ir::{
    AddressSpace, Aggregate, Alias, Argument, Denormals, Function, FunctionKind, Global, Initializer, Linkage, Module,
    Relocation, RelocationForm, SourceArgument, Type, TypeKind, Unrolling,
};
use crate::text::{escaped, quoted, separated};
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

/// The module must be valid. Phis split only those parallel edges whose arguments differ.
pub fn print_ll(module: &Module) -> String {
    fmt::from_fn(|f| {
        writeln!(f, "target triple = \"amdgcn-amd-amdhsa\"\n")?;
        module.globals.values().try_for_each(|global| write_global(f, module, global))?;
        module.functions.values().try_for_each(|function| function::write(f, module, function))?;
        if let Some(version) = module.code_object_version {
            writeln!(
                f,
                "\n!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}00}}"
            )?;
        }
        if let Some([major, minor]) = module.opencl_version {
            writeln!(f, "\n!opencl.ocl.version = !{{!1}}\n!1 = !{{i32 {major}, i32 {minor}}}")?;
        }
        write_formats(f, &module.printf_formats)?;
        write_loop_hints(f, module)?;
        write_used(f, module)
    })
    .to_string()
}

fn write_formats(f: &mut Formatter<'_>, formats: &[String]) -> fmt::Result {
    if formats.is_empty() {
        return Ok(());
    }
    let numbered = || (2..).zip(formats);
    writeln!(f, "\n!llvm.printf.fmts = !{{{}}}", separated(numbered().map(|(number, _)| format!("!{number}"))))?;
    numbered().try_for_each(|(number, format)| writeln!(f, "!{number} = !{{!{}}}", escaped(format.as_bytes())))
}

/// A loop's node names itself, so it needs a number. These lie above all others, and one serves all loops of a kind.
fn hint_number(hint: Unrolling) -> u64 {
    (1 << 30) + if let Unrolling::By(copies) = hint { 8 + u64::from(copies.min(1 << 30)) } else { hint.to_immediate() }
}

fn loop_hint(hint: Unrolling) -> String {
    if hint == Unrolling::Unspecified { String::new() } else { format!(", !llvm.loop !{}", hint_number(hint)) }
}

fn write_loop_hints(f: &mut Formatter<'_>, module: &Module) -> fmt::Result {
    let terminators = module.functions.values().flat_map(|it| it.blocks().map(|block| &it[it.terminator(block)]));
    let hints: BTreeMap<_, _> = terminators.map(|node| (hint_number(node.unrolling()), node.unrolling())).collect();
    hints.into_iter().try_for_each(|(number, hint)| {
        let words = match hint {
            Unrolling::Unspecified => return Ok(()),
            Unrolling::Never => "disable\"".into(),
            Unrolling::IfCounted => "runtime.disable\"".into(),
            Unrolling::Wanted => "enable\"".into(),
            Unrolling::Whole => "full\"".into(),
            Unrolling::By(copies) => format!("count\", i32 {copies}"),
        };
        writeln!(f, "!{number} = distinct !{{!{number}, !{{!\"llvm.loop.unroll.{words}}}}}")
    })
}

fn write_used(f: &mut Formatter<'_>, module: &Module) -> fmt::Result {
    let cast = |global: &Global| {
        format!("ptr addrspacecast ({} @{} to ptr)", ty(module, Type::pointer(global.space)), quoted(&global.name))
    };
    let used: Vec<_> = module.globals.values().filter(|global| global.linkage.kept).map(cast).collect();
    if used.is_empty() {
        return Ok(());
    }
    let (count, list) = (used.len(), separated(&used));
    writeln!(f, "\n@llvm.compiler.used = appending global [{count} x ptr] [{list}], section \"llvm.metadata\"")
}

/// The linkage and the visibility of what is defined and exported, with a space after each.
fn exported(linkage: &Linkage, visibility: &str) -> String {
    [if linkage.weak { "weak_odr " } else { "" }, if linkage.hidden { "hidden " } else { visibility }].concat()
}

fn section(linkage: &Linkage, separator: &str) -> String {
    let text = |name: &String| format!("{separator}section {}", escaped(name.as_bytes()));
    linkage.section.as_ref().map(text).unwrap_or_default()
}

fn ty(module: &Module, ty: Type) -> impl Display {
    fmt::from_fn(move |f| write_type(f, module, ty))
}

fn write_type(f: &mut Formatter<'_>, module: &Module, written: Type) -> fmt::Result {
    match (written.kind(), module.aggregates.get(written)) {
        (_, Some(&Aggregate::Array { element, length })) => write!(f, "[{length} x {}]", ty(module, element)),
        (_, Some(Aggregate::Struct { fields, packed })) => {
            let fields = separated(fields.iter().map(|&field| ty(module, field)));
            if *packed { write!(f, "<{{ {fields} }}>") } else { write!(f, "{{ {fields} }}") }
        }
        _ if written.is_vector() => write!(f, "<{} x {}>", written.length(), ty(module, written.element())),
        (TypeKind::Pointer, _) => match written.address_space() {
            Some(AddressSpace::Flat) | None => f.write_str("ptr"),
            Some(space) => write!(f, "ptr addrspace({})", space as u8),
        },
        _ => match written {
            Type::F16 => f.write_str("half"),
            Type::BF16 => f.write_str("bfloat"),
            Type::F32 => f.write_str("float"),
            Type::F64 => f.write_str("double"),
            _ => write!(f, "{written:?}"),
        },
    }
}

fn write_global(f: &mut Formatter<'_>, module: &Module, global: &Global) -> fmt::Result {
    let linkage = match global.initializer {
        Initializer::Function(_) => return Ok(()),
        Initializer::External if global.linkage.weak => "extern_weak ".into(),
        Initializer::External => "external ".into(),
        _ if global.exported => exported(&global.linkage, "protected "),
        _ => "internal ".into(),
    };
    let kind = match global.space {
        _ if global.read_only => "constant",
        AddressSpace::Constant => "externally_initialized global",
        _ => "global",
    };
    write!(f, "@{} = {linkage}addrspace({}) {kind} ", quoted(&global.name), global.space as u8)?;
    match &global.initializer {
        Initializer::External | Initializer::Function(_) => write!(f, "[{} x i8]", global.size)?,
        Initializer::Undefined => write!(f, "[{} x i8] undef", global.size)?,
        Initializer::Zero => write!(f, "[{} x i8] zeroinitializer", global.size)?,
        Initializer::Bytes { bytes, relocations } => write_bytes(f, module, global, bytes, relocations)?,
    }
    write!(f, "{}, align {}", section(&global.linkage, ", "), global.alignment)?;
    if let Some(address) = global.fixed_address {
        write!(f, ", !absolute_symbol !{{i32 {address}, i32 {}}}", address.wrapping_add(1))?;
    }
    let target = format!("{} @{}", ty(module, Type::pointer(global.space)), quoted(&global.name));
    for Alias { name, offset, size, linkage } in &global.aliases {
        let place = if *offset == 0 { target.clone() } else { format!("getelementptr (i8, {target}, i64 {offset})") };
        write!(f, "\n@{} = {}alias [{size} x i8], {place}", quoted(name), exported(linkage, ""))?;
    }
    writeln!(f)
}

/// A packed structure of the runs of plain bytes and the addresses between them, with its type.
fn write_bytes(
    f: &mut Formatter<'_>,
    module: &Module,
    global: &Global,
    bytes: &[u8],
    relocations: &[Relocation],
) -> fmt::Result {
    let run = |bytes: &[u8]| (format!("[{} x i8]", bytes.len()), format!("c{}", escaped(bytes)));
    let (mut parts, mut done) = (Vec::new(), 0);
    for relocation in relocations {
        let target = &module.globals[relocation.target];
        let (pointer, name) = (ty(module, Type::pointer(target.space)).to_string(), address_of(target));
        let address = format!("getelementptr (i8, {pointer} {name}, i64 {})", relocation.addend);
        let own = format!("{} @{}", ty(module, Type::pointer(global.space)), quoted(&global.name));
        let place =
            format!("ptr addrspace({}) getelementptr (i8, {own}, i64 {})", global.space as u8, relocation.offset);
        let distance = format!("sub (i64 ptrtoint ({pointer} {address} to i64), i64 ptrtoint ({place} to i64))");
        let part = match relocation.form {
            RelocationForm::Address => (pointer, address),
            RelocationForm::Distance32 => ("i32".into(), format!("trunc (i64 {distance} to i32)")),
            RelocationForm::Distance64 => ("i64".into(), distance),
        };
        parts.extend([run(&bytes[done..relocation.offset as usize]), part]);
        done = relocation.offset as usize + relocation.form.bytes();
    }
    parts.push(run(&bytes[done..]));
    let values = separated(parts.iter().map(|(ty, value)| format!("{ty} {value}")));
    write!(f, "<{{ {} }}> <{{ {values} }}>", separated(parts.iter().map(|(ty, _)| ty)))
}

/// A function's address is a flat one in LLVM.
fn address_of(global: &Global) -> String {
    match global.initializer {
        Initializer::Function(_) => format!("addrspacecast (ptr @{} to ptr addrspace(1))", quoted(&global.name)),
        _ => format!("@{}", quoted(&global.name)),
    }
}

/// What a call must repeat of its callee's argument.
fn passing(module: &Module, argument: &Argument) -> impl Display {
    fmt::from_fn(move |f| {
        for (word, pointee) in [("byref", argument.by_reference), ("byval", argument.by_value)] {
            pointee.map_or(Ok(()), |pointee| write!(f, " {word}({})", ty(module, pointee)))?;
        }
        f.write_str(if argument.signed { " signext" } else { "" })?;
        f.write_str(if argument.uniform { " inreg" } else { "" })
    })
}

fn write_argument(f: &mut Formatter<'_>, module: &Module, argument: &Argument) -> fmt::Result {
    write!(f, "{}{}", ty(module, argument.ty), passing(module, argument))?;
    if !argument.ty.is_pointer() || argument.ty.is_vector() {
        return Ok(());
    }
    f.write_str(if argument.no_alias { " noalias" } else { "" })?;
    f.write_str(match (argument.read_only, argument.write_only) {
        (true, true) => " readnone",
        (true, false) => " readonly",
        (false, true) => " writeonly",
        (false, false) => "",
    })?;
    argument.alignment.map_or(Ok(()), |alignment| write!(f, " align {alignment}"))
}

fn write_attributes(f: &mut Formatter<'_>, module: &Module, function: &Function) -> fmt::Result {
    let attributes = &function.attributes;
    let range = |(least, most)| format!("{least},{most}");
    let required =
        attributes.required_workgroup_size.map(|_| (attributes.max_workgroup_size(), attributes.max_workgroup_size()));
    let half = |flushes| if flushes { "preserve-sign" } else { "ieee" };
    let mode = |mode: Denormals| format!("{},{}", half(mode.flushes_results()), half(mode.flushes_operands()));
    let (single, other) = (attributes.f32_denormals, attributes.other_denormals);
    let pairs = [
        ("target-cpu", attributes.processor.clone().or(module.processor.clone())),
        ("target-features", attributes.features.clone().or(module.features.clone())),
        ("amdgpu-lds-size", (attributes.reserved_lds > 0).then(|| attributes.reserved_lds.to_string())),
        ("device-init", attributes.runs_at_load.then(String::new)),
        ("device-fini", attributes.runs_at_unload.then(String::new)),
        ("amdgpu-flat-work-group-size", required.or(attributes.flat_workgroup_size).map(range)),
        ("amdgpu-waves-per-eu", attributes.waves_per_unit.map(range)),
        ("uniform-work-group-size", attributes.uniform_workgroup_size.then(|| "true".to_owned())),
        ("denormal-fp-math", (other != Denormals::Keep).then(|| mode(other))),
        ("denormal-fp-math-f32", (single != other).then(|| mode(single))),
        ("amdgpu-ieee", attributes.no_ieee_mode.then(|| "false".to_owned())),
        ("amdgpu-dx10-clamp", attributes.no_dx10_clamp.then(|| "false".to_owned())),
    ];
    if function.kind == FunctionKind::Subroutine {
        f.write_str(match attributes.no_inline {
            _ if function.block_count() == 0 => " convergent",
            true => " convergent noinline",
            false => " convergent alwaysinline",
        })?;
    }
    for (key, value) in pairs {
        value.map_or(Ok(()), |value| write!(f, " \"{key}\"={}", escaped(value.as_bytes())))?;
    }
    attributes.unused_services.names().try_for_each(|name| write!(f, " \"amdgpu-no-{name}\""))?;
    f.write_str(&section(&attributes.linkage, " "))?;
    if let Some(sources) = attributes.source_arguments.as_ref().filter(|_| function.block_count() > 0) {
        write_sources(f, sources)?;
    }
    match attributes.required_workgroup_size {
        Some([x, y, z]) if function.block_count() > 0 => {
            write!(f, " !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}")
        }
        _ => Ok(()),
    }
}

fn write_sources(f: &mut Formatter<'_>, sources: &[SourceArgument]) -> fmt::Result {
    for (index, name) in ["name", "type", "access_qual", "type_qual", "base_type"].into_iter().enumerate() {
        let text = |source: &SourceArgument| {
            let SourceArgument { name, type_name, access, qualifiers, object_type } = source;
            format!("!{}", escaped([name, type_name, access, qualifiers, object_type][index].as_bytes()))
        };
        write!(f, " !kernel_arg_{name} !{{{}}}", separated(sources.iter().map(text)))?;
    }
    Ok(())
}
