//! The attributes of functions and of their arguments. Each is obeyed, refused, or known not to change meaning.

use super::linkage::Exposure;
use super::{Reader, unsupported};
use crate::Position;
use crate::ir::{Argument, Denormals, Flags, FunctionKind, Services};
use crate::text::{Cursor, Extent, Parsed, fail};

/// More than any processor fits on an execution unit.
const ANY_WAVES: u32 = 32;
/// Every kernel's code starts at a multiple of this.
const CODE_ALIGNMENT: u32 = 256;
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

impl<'a> Reader<'a> {
    /// Moves past a word, with its number or its bracket.
    pub(super) fn skip_attribute(&mut self) -> Parsed<()> {
        if self.cursor.peek() == b'"' {
            self.cursor.string()?;
            if self.cursor.eat(b'=') {
                self.cursor.string()?;
            }
        } else if matches!(self.cursor.word(), "align" | "cc") && self.cursor.peek().is_ascii_digit() {
            self.cursor.word();
        } else if self.cursor.peek() == b'(' {
            self.cursor.skip_brackets()?;
        }
        Ok(())
    }

    /// The `16` or `(16)` after `align`.
    pub(super) fn attribute_alignment(&mut self, read: fn(&mut Cursor<'a>) -> Parsed<u32>) -> Parsed<u32> {
        let is_bracketed = self.cursor.eat(b'(');
        let alignment = read(&mut self.cursor)?;
        if is_bracketed {
            self.cursor.expect(b')')?;
        }
        Ok(alignment)
    }

    /// An analysis takes what cannot be compiled.
    pub(super) fn refuse(&self, position: Position, construct: impl std::fmt::Display) -> Parsed<()> {
        if self.extent == Extent::Everything { Ok(()) } else { unsupported(position, construct) }
    }

    pub(super) fn argument(&mut self) -> Parsed<Argument> {
        let (mut argument, mut alignment) = (Argument::new(self.ty()?), None);
        while matches!(self.cursor.peek(), b'a'..=b'z' | b'"') {
            let start = self.cursor;
            match self.cursor.word() {
                "align" => {
                    alignment = Some(self.cursor);
                    argument.alignment = Some(self.attribute_alignment(Cursor::alignment)?);
                }
                "noalias" => argument.no_alias = true,
                "readonly" | "readnone" => argument.read_only = true,
                "writeonly" => argument.write_only = true,
                "inreg" => argument.uniform = true,
                word @ ("byref" | "byval") => {
                    self.cursor.expect(b'(')?;
                    let field = if word == "byref" { &mut argument.by_reference } else { &mut argument.by_value };
                    *field = Some(self.ty()?);
                    self.cursor.expect(b')')?;
                }
                word => {
                    let name = if word.is_empty() { self.cursor.string()? } else { word };
                    if matches!(name, "inalloca" | "preallocated" | "swifterror") || name.starts_with("amdgpu-") {
                        self.refuse(start.position(), format_args!("the attribute `{name}` on an argument"))?;
                    }
                    self.cursor = start;
                    self.skip_attribute()?;
                }
            }
        }
        if let Some(start) = alignment.filter(|_| argument.by_reference.or(argument.by_value).is_some()) {
            self.at(start, |reader| reader.attribute_alignment(Cursor::exact_alignment))?;
        }
        Ok(argument)
    }

    /// Everything between `define` and the result's type.
    pub(super) fn function_prefix(&mut self) -> Parsed<Exposure> {
        let mut exposure = Exposure::default();
        while !self.at_type() {
            let word = self.cursor.peek_word();
            if matches!(word, "amdgpu_gfx_whole_wave" | "amdgpu_cs_chain" | "amdgpu_cs_chain_preserve") {
                self.refuse(self.cursor.position(), format_args!("the calling convention `{word}`"))?;
            }
            exposure.take(word);
            self.skip_attribute()?;
        }
        Ok(exposure)
    }

    /// Everything between the arguments and the body.
    pub(super) fn function_attributes(&mut self) -> Parsed<()> {
        while !self.cursor.eat(b'{') {
            if self.cursor.eat(b'#') {
                let number = self.cursor.number()?;
                // LLVM too takes a group that is not defined as an empty one.
                if let Some(&start) = self.outline.attribute_groups.get(&number) {
                    self.at(start, Self::attribute_group)?;
                }
            } else if self.cursor.peek() == b'!' {
                self.function_metadata()?;
            } else if !Self::placement(&mut self.cursor, &mut self.body.function.attributes.linkage)? {
                self.function_attribute()?;
            }
        }
        Ok(())
    }

    fn attribute_group(&mut self) -> Parsed<()> {
        while self.cursor.peek() != b'}' {
            self.function_attribute()?;
        }
        Ok(())
    }

    fn function_attribute(&mut self) -> Parsed<()> {
        let position = self.cursor.position();
        if self.cursor.peek() == b'"' {
            let key = self.cursor.string()?;
            let value = if self.cursor.eat(b'=') { self.cursor.string()? } else { "" };
            return self.string_attribute(position, key, value);
        }
        match self.cursor.word() {
            "" => return self.cursor.expected("an attribute"),
            "denormal_fpenv" => return self.denormal_environment(),
            "align" => {
                self.cursor.eat(b'=');
                if self.attribute_alignment(Cursor::alignment)? > CODE_ALIGNMENT {
                    self.refuse(position, format_args!("code that is aligned to more than {CODE_ALIGNMENT} bytes"))?;
                }
            }
            word if is_harmless_keyword(word) => {}
            // It matters only to exceptions, which are refused where they occur.
            "personality" => self.skip_constant()?,
            word @ ("prefix" | "prologue") => {
                self.refuse(position, format_args!("`{word}` data"))?;
                self.skip_constant()?;
            }
            word => self.refuse(position, format_args!("the attribute `{word}`"))?,
        }
        if self.cursor.peek() == b'(' {
            self.cursor.skip_brackets()?;
        } else if self.cursor.eat(b'=') {
            self.cursor.word();
        }
        Ok(())
    }

    fn skip_constant(&mut self) -> Parsed<()> {
        self.ty()?;
        self.cursor.eat(b'@');
        super::outline::skip_token(&mut self.cursor, "a constant")
    }

    /// LLVM gives no meaning to a key that it does not know, so only those of the target must be known here.
    fn string_attribute(&mut self, position: Position, key: &str, value: &str) -> Parsed<()> {
        let (function, state, is_set) = (&mut self.body.function, &mut self.state, matches!(value, "" | "true"));
        let (attributes, is_kernel) = (&mut function.attributes, function.kind == FunctionKind::Kernel);
        match key {
            "uniform-work-group-size" => attributes.uniform_workgroup_size = is_set,
            "denormal-fp-math" => attributes.other_denormals = denormals(value, ',', position)?,
            "denormal-fp-math-f32" => state.f32_denormals = Some(denormals(value, ',', position)?),
            "no-nans-fp-math" => state.float_flags.set(Flags::NO_NANS, value == "true"),
            "no-infs-fp-math" => state.float_flags.set(Flags::NO_INFINITIES, value == "true"),
            "no-signed-zeros-fp-math" => state.float_flags.set(Flags::NO_SIGNED_ZEROS, value == "true"),
            "target-cpu" if is_kernel && !value.is_empty() => attributes.processor = Some(value.to_owned()),
            "target-features" if is_kernel && !value.is_empty() => attributes.features = Some(value.to_owned()),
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

    /// The newer spelling of the denormal modes: `(ieee, float: preservesign|ieee)`.
    fn denormal_environment(&mut self) -> Parsed<()> {
        let start = self.cursor;
        self.cursor.skip_parentheses()?;
        let list = start.until(self.cursor)[1..].split(')').next().unwrap_or_default();
        for mode in list.split(',') {
            match mode.split_once(':') {
                Some((_, mode)) => self.state.f32_denormals = Some(denormals(mode, '|', start.position())?),
                None => self.body.function.attributes.other_denormals = denormals(mode, '|', start.position())?,
            }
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

/// The mode of results, then that of operands if it differs. The hardware flushes only to a zero of the same sign.
/// Flushing a result is optional, and flushing an operand is not.
fn denormals(modes: &str, separator: char, position: Position) -> Parsed<Denormals> {
    let (results, operands) = modes.split_once(separator).unwrap_or((modes, modes));
    let flushes = |mode: &str, is_optional| match mode.trim() {
        "" | "ieee" | "dynamic" => Ok(false),
        "preserve-sign" | "preservesign" => Ok(true),
        "positive-zero" | "positivezero" if is_optional => Ok(false),
        other => unsupported(position, format!("the denormal mode `{other}`")),
    };
    Ok(Denormals::new(flushes(operands, false)?, flushes(results, true)?))
}
