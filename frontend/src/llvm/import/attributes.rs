//! The attributes of functions and of their arguments. Each is obeyed, refused, or known not to change meaning.

use super::{Importer, unsupported};
use crate::ir::{Argument, Denormals, Flags, FunctionKind, Services, Type};
use crate::text::{Parsed, fail};
use crate::{Position, limits};

/// More than any processor fits on an execution unit.
const ANY_WAVES: u32 = 32;
/// Every function's code starts at a multiple of this.
const CODE_ALIGNMENT: u64 = 256;
/// What every runtime passes after a kernel's own arguments.
const HIDDEN_ARGUMENT_BYTES: u32 = 256;

/// Promises, hints, and requests to passes that run before a back end (LangRef, "Function Attributes").
fn is_harmless_keyword(word: &str) -> bool {
    word.starts_with("sanitize_")
        || matches!(word, "nounwind" | "nofree" | "nosync" | "willreturn" | "memory" | "mustprogress" | "convergent")
        || matches!(word, "norecurse" | "nocallback" | "speculatable" | "noreturn" | "nocreateundeforpoison")
        || matches!(word, "local_unnamed_addr" | "unnamed_addr" | "addrspace" | "nodivergencesource" | "strictfp")
        || matches!(word, "readnone" | "readonly" | "writeonly" | "argmemonly" | "inaccessiblememonly")
        || matches!(word, "inaccessiblemem_or_argmemonly" | "null_pointer_is_valid" | "vscale_range")
        || matches!(word, "alwaysinline" | "inlinehint" | "noinline" | "noduplicate" | "nomerge" | "nooutline")
        || matches!(word, "cold" | "hot" | "minsize" | "optsize" | "optnone" | "optdebug" | "optforfuzzing")
        || matches!(word, "builtin" | "nobuiltin" | "allockind" | "allocsize" | "noprofile" | "skipprofile")
        || matches!(word, "alignstack" | "noredzone" | "noimplicitfloat" | "nonlazybind" | "jumptable" | "uwtable")
        || matches!(word, "ssp" | "sspstrong" | "sspreq" | "safestack" | "shadowcallstack" | "nocf_check")
        || matches!(word, "nosanitize_bounds" | "nosanitize_coverage" | "disable_sanitizer_instrumentation")
        || matches!(word, "speculative_load_hardening" | "fn_ret_thunk_extern" | "noipa" | "flatten")
}

/// What follows `amdgpu-` in promises, in hints, and in settings of other processors and of graphics stages
/// (AMDGPUUsage, "LLVM IR Attributes").
fn is_harmless_setting(name: &str) -> bool {
    if let Some(unused) = name.strip_prefix("no-") {
        let id = unused.strip_suffix(['x', 'y', 'z']);
        return matches!(id, Some("workitem-id-" | "workgroup-id-" | "cluster-id-"))
            || matches!(unused, "dispatch-ptr" | "dispatch-id" | "implicitarg-ptr" | "lds-kernel-id")
            || matches!(unused, "flat-scratch-init" | "agpr" | "wwm");
    }
    matches!(name, "agpr-alloc" | "num-sgpr" | "num-vgpr" | "max-num-workgroups" | "calls" | "stack-objects")
        || matches!(name, "memory-bound" | "wave-limiter" | "wave-priority-threshold" | "unroll-threshold")
        || matches!(name, "sched-strategy" | "post-sched-strategy" | "post-ra-direction" | "max-memory-cluster-dwords")
        || matches!(name, "promote-alloca-to-vector-max-regs" | "promote-alloca-to-vector-vgpr-ratio")
        || matches!(name, "sgpr-hazard-wait" | "sgpr-hazard-boundary-cull" | "sgpr-hazard-mem-wait-cull")
        || matches!(name, "sgpr-hazard-mem-wait-cull-threshold" | "expert-scheduling-mode" | "cluster-dims")
        || matches!(name, "git-ptr-high" | "color-export" | "depth-export" | "nsa-threshold")
        || matches!(name, "hard-clause-length-limit" | "tuple-list-size")
}

/// An attribute other than a pair of strings.
#[derive(Clone, Copy)]
pub enum Keyword<'a> {
    /// Its name. What follows the name does not matter here.
    Plain(&'a str),
    /// In bytes, a power of two.
    Alignment(u64),
    Typed(&'a str, Type),
    /// From the first to below the second.
    Range([u64; 2]),
}

impl Importer<'_> {
    pub fn argument_attribute(&self, argument: &mut Argument, keyword: Keyword<'_>, position: Position) -> Parsed<()> {
        match keyword {
            // `Importer::argument` needs to see whether it is above the limit.
            Keyword::Alignment(bytes) => argument.alignment = Some(bytes.min(2 * u64::from(limits::ALIGNMENT)) as u32),
            Keyword::Range(bounds) => argument.range = Some(bounds),
            Keyword::Typed("byref", ty) => argument.by_reference = Some(ty),
            Keyword::Typed("byval", ty) => argument.by_value = Some(ty),
            Keyword::Plain("noalias") => argument.no_alias = true,
            Keyword::Plain("readonly" | "readnone") => argument.read_only = true,
            Keyword::Plain("writeonly") => argument.write_only = true,
            Keyword::Plain("signext") => argument.signed = true,
            Keyword::Plain("inreg") => argument.uniform = true,
            Keyword::Plain(name) | Keyword::Typed(name, _) => {
                if matches!(name, "inalloca" | "preallocated" | "swifterror") || name.starts_with("amdgpu-") {
                    self.refuse(position, format_args!("the attribute `{name}` on an argument"))?;
                }
            }
        }
        Ok(())
    }

    pub fn function_attribute(&mut self, keyword: Keyword<'_>, position: Position) -> Parsed<()> {
        let function = &mut self.body.function;
        if let (FunctionKind::Subroutine, Keyword::Plain(word)) = (function.kind, keyword) {
            function.attributes.no_inline |= word == "noinline";
            function.attributes.always_inline |= word == "alwaysinline";
        }
        match keyword {
            Keyword::Alignment(..=CODE_ALIGNMENT) => Ok(()),
            Keyword::Alignment(_) => {
                self.refuse(position, format_args!("code that is aligned to more than {CODE_ALIGNMENT} bytes"))
            }
            // It matters only to exceptions, which are refused where they occur.
            Keyword::Plain("personality") | Keyword::Range(_) => Ok(()),
            Keyword::Plain(word) if is_harmless_keyword(word) => Ok(()),
            Keyword::Plain(word @ ("prefix" | "prologue")) => self.refuse(position, format_args!("`{word}` data")),
            Keyword::Plain(word) | Keyword::Typed(word, _) => {
                self.refuse(position, format_args!("the attribute `{word}`"))
            }
        }
    }

    /// LLVM gives no meaning to a key that it does not know, so only those of the target must be known here.
    pub fn string_attribute(&mut self, position: Position, key: &str, value: &str) -> Parsed<()> {
        let (function, state, is_set) = (&mut self.body.function, &mut self.state, matches!(value, "" | "true"));
        let attributes = &mut function.attributes;
        match key {
            "uniform-work-group-size" => attributes.uniform_workgroup_size = is_set,
            "denormal-fp-math" | "denormal-fp-math-f32" => {
                self.denormal_modes(key.ends_with("f32"), value.split_once(',').unwrap_or((value, value)), position)?;
            }
            "no-nans-fp-math" => state.float_flags.set(Flags::NO_NANS, value == "true"),
            "no-infs-fp-math" => state.float_flags.set(Flags::NO_INFINITIES, value == "true"),
            "no-signed-zeros-fp-math" => state.float_flags.set(Flags::NO_SIGNED_ZEROS, value == "true"),
            "target-cpu" if !value.is_empty() => attributes.processor = Some(value.to_owned()),
            "target-features" if !value.is_empty() => attributes.features = Some(value.to_owned()),
            "unsafe-fp-math" => attributes.unsafe_math = value == "true",
            "device-init" => attributes.runs_at_load = true,
            "device-fini" => attributes.runs_at_unload = true,
            "dontcall-error" | "trap-func-name" | "enqueued-block" | "runtime-handle" => {
                self.refuse(position, format_args!("the attribute `{key}`"))?;
            }
            _ => return key.strip_prefix("amdgpu-").map_or(Ok(()), |name| self.setting(position, name, value)),
        }
        Ok(())
    }

    /// An attribute whose key is `amdgpu-` and `name`.
    fn setting(&mut self, position: Position, name: &str, value: &str) -> Parsed<()> {
        let attributes = &mut self.body.function.attributes;
        let malformed = |form: &str| fail(position, format!("`amdgpu-{name}` takes {form}"));
        let range = |default| match parse_range(value, default) {
            Some(range) => Ok(Some(range)),
            None => malformed("a least and a greatest number, such as \"1,256\"").map(|()| None),
        };
        let first_number = || value.split(',').next()?.trim().parse::<u32>().ok();
        match name {
            _ if let Some(service) = name.strip_prefix("no-").and_then(Services::named) => {
                attributes.unused_services |= service;
            }
            "flat-work-group-size" => attributes.flat_workgroup_size = range(None)?,
            "waves-per-eu" => attributes.waves_per_unit = range(Some(ANY_WAVES))?,
            "ieee" => attributes.no_ieee_mode = matches!(value, "false"),
            "dx10-clamp" => attributes.no_dx10_clamp = matches!(value, "false"),
            "unsafe-fp-atomics" => self.state.coarse_grained = value == "true",
            "lds-size" => match first_number() {
                Some(bytes) => attributes.reserved_lds = bytes,
                None => return malformed("a number of bytes"),
            },
            "implicitarg-num-bytes" if first_number().is_some_and(|bytes| bytes <= HIDDEN_ARGUMENT_BYTES) => {}
            "gds-size" | "32bit-address-high-bits" | "dynamic-vgpr-block-size" if matches!(value, "0" | "0x0") => {}
            _ if is_harmless_setting(name) => {}
            _ if value.is_empty() => self.refuse(position, format_args!("the attribute `amdgpu-{name}`"))?,
            _ => self.refuse(position, format_args!("the attribute `amdgpu-{name}={value}`"))?,
        }
        Ok(())
    }

    /// The mode of results and that of operands, for `f32` or for all types.
    pub fn denormal_modes(&mut self, of_f32: bool, modes: (&str, &str), position: Position) -> Parsed<()> {
        match denormals(modes, position)? {
            denormals if of_f32 => self.state.f32_denormals = Some(denormals),
            denormals => self.body.function.attributes.other_denormals = denormals,
        }
        Ok(())
    }
}

fn parse_range(text: &str, default_most: Option<u32>) -> Option<(u32, u32)> {
    let mut numbers = text.split(',').map(|number| number.trim().parse().ok());
    let least = numbers.next()??;
    let most = numbers.next().unwrap_or(default_most)?;
    Some((least, if most == 0 { default_most? } else { most }))
}

/// The hardware flushes only to a zero of the same sign. Flushing a result is optional, and flushing an operand is not.
fn denormals((results, operands): (&str, &str), position: Position) -> Parsed<Denormals> {
    let flushes = |mode: &str, is_optional| match mode.trim() {
        "" | "ieee" | "dynamic" => Ok(false),
        "preserve-sign" | "preservesign" => Ok(true),
        "positive-zero" | "positivezero" if is_optional => Ok(false),
        other => unsupported(position, format!("the denormal mode `{other}`")),
    };
    Ok(Denormals::new(flushes(operands, false)?, flushes(results, true)?))
}
