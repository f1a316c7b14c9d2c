//! Checks all that later stages take for granted: types, edges and dominance. It takes linear time.

mod flow;
mod operation;
mod types;

use crate::ir::{AddressSpace, Attributes, Function, FunctionKind, Global, Initializer, Module, Type};
use crate::{Diagnostic, limits};

/// What is wrong, still without its position.
type Check = Result<(), String>;

#[inline(always)]
fn require(holds: bool, problem: &str) -> Check {
    #[cold]
    fn fail(problem: &str) -> String {
        problem.to_owned()
    }
    if holds { Ok(()) } else { Err(fail(problem)) }
}

pub fn verify(module: &Module) -> Result<(), Diagnostic> {
    for global in module.globals.values() {
        let describe = |problem| Diagnostic::new(global.position, format!("`@{}`: {problem}", global.name));
        check_global(module, global).map_err(describe)?;
    }
    module.functions.values().try_for_each(|function| verify_function(module, function))
}

/// The function need not be one of the module's, but refers to its types, variables and functions.
pub fn verify_function(module: &Module, function: &Function) -> Result<(), Diagnostic> {
    let describe = |problem| Diagnostic::new(function.position, format!("`@{}`: {problem}", function.name));
    check_header(module, function).map_err(describe)?;
    if function.block_count() == 0 {
        return Ok(());
    }
    let verifier = Verifier { module, function };
    let mut ranks = verifier.check_blocks()?;
    verifier.check_constants(&mut ranks)?;
    verifier.check_uses(&ranks)
}

#[derive(Clone, Copy)]
struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
}

fn check_alignment(alignment: u32) -> Check {
    require(
        alignment.is_power_of_two() && alignment <= limits::ALIGNMENT,
        "the alignment is too large, or no power of two",
    )
}

fn check_global(module: &Module, global: &Global) -> Check {
    check_alignment(global.alignment)?;
    limits::check(global.size, limits::GLOBAL_BYTES, "its size in bytes", global.position)
        .map_err(|error| error.message)?;
    match global.space {
        AddressSpace::Global | AddressSpace::Constant => {}
        AddressSpace::Local => require(
            matches!(global.initializer, Initializer::Undefined | Initializer::External),
            "a variable in LDS cannot have an initializer",
        )?,
        space => return Err(format!("a variable in the {} address space is not supported", space.name())),
    }
    if let Initializer::Function(id) = global.initializer {
        let is_subroutine = module.functions.get(id).is_some_and(|function| function.kind == FunctionKind::Subroutine);
        return require(is_subroutine, "the address of a kernel is not supported");
    }
    let is_local = global.space == AddressSpace::Local;
    require(is_local || global.fixed_address.is_none(), "only a variable in LDS can have a fixed address")?;
    let is_aligned = |address: u32| address.is_multiple_of(global.alignment);
    require(global.fixed_address.is_none_or(is_aligned), "its address does not have its alignment")?;
    let has_bytes = !is_local && global.initializer != Initializer::External;
    require(has_bytes || global.aliases.is_empty(), "only a variable that the object holds can have an alias")?;
    require(global.aliases.iter().all(|alias| alias.offset <= global.size), "an alias lies beyond its end")?;
    let Initializer::Bytes { bytes, relocations } = &global.initializer else { return Ok(()) };
    require(bytes.len() as u64 == global.size, "the initializer is not of the variable's size")?;
    let mut end = 0;
    for relocation in relocations {
        require(relocation.offset >= end, "the addresses in the initializer overlap, or are out of order")?;
        end = relocation.offset.saturating_add(relocation.form.bytes() as u64);
        let target = module.globals.get(relocation.target);
        require(target.is_some_and(|target| target.space != AddressSpace::Local), "the initializer points into LDS")?;
    }
    require(end <= global.size, "an address lies beyond the initializer's end")
}

fn check_header(module: &Module, function: &Function) -> Check {
    let is_kernel = function.kind == FunctionKind::Kernel;
    require(!is_kernel || function.result == Type::VOID, "a kernel has no result")?;
    require(!is_kernel || function.block_count() > 0, "a kernel must have a body")?;
    require(!function.name.is_empty() && !function.name.contains('\0'), "a name cannot be empty or hold a zero byte")?;
    for argument in &function.arguments {
        let pointee = argument.by_reference.or(argument.by_value);
        require(module.aggregates.knows(pointee.unwrap_or(argument.ty)), "an argument's type is of another module")?;
        require(
            pointee.is_none() || (argument.ty.is_pointer() && !argument.ty.is_vector()),
            "`byref` and `byval` are for pointers",
        )?;
        require(!is_kernel || argument.by_value.is_none(), "a kernel's argument cannot be `byval`: use `byref`")?;
        argument.alignment.map_or(Ok(()), check_alignment)?;
    }
    let attributes = &function.attributes;
    let is_workgroup = |threads: u64| (1..=Attributes::MOST_THREADS.into()).contains(&threads);
    let threads = |sides: [u32; 3]| sides.iter().fold(1u64, |product, &side| product.saturating_mul(side.into()));
    require(
        attributes.required_workgroup_size.map(threads).is_none_or(is_workgroup),
        "a workgroup has 1 to 1024 threads",
    )?;
    let is_range = |(least, most): (u32, u32)| least <= most && is_workgroup(most.into());
    require(attributes.flat_workgroup_size.is_none_or(is_range), "a workgroup has 1 to 1024 threads")?;
    let sources = attributes.source_arguments.as_ref();
    require(sources.is_none_or(|sources| sources.len() == function.arguments.len()), "not every argument is described")
}
