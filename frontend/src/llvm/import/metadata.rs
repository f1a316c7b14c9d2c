//! Metadata tuples, and the few of them that describe a function, a variable or the module.

use super::{Decoder, Importer};
use crate::ir::{AddressSpace, Global, SourceArgument, Type};
use crate::text::{Parsed, fail};
use crate::{Position, limits};
use std::borrow::Cow;
use std::sync::Arc;

/// An operand of a metadata tuple.
#[derive(Clone, PartialEq)]
pub enum Item<'a> {
    /// A decoder goes one level into the tuples of a tuple, and gives `Other` for those that lie deeper.
    Tuple(Vec<Item<'a>>),
    Text(Cow<'a, str>),
    /// Zero-extended.
    Integer(u64),
    Float(f64),
    Other,
}

impl Item<'_> {
    /// A tuple, and the tuples in it.
    pub const LEVELS: u32 = 2;

    pub fn number_of(ty: Type, bits: u64) -> Self {
        match ty {
            Type::F32 => Self::Float(f32::from_bits(bits as u32).into()),
            _ if ty.is_int() && !ty.is_vector() && ty.bits() <= 64 => {
                Self::Integer(bits & u64::MAX >> (64 - ty.bits()))
            }
            _ => Self::Other,
        }
    }

    pub(super) fn number(&self) -> Option<u32> {
        if let Self::Integer(number) = *self { Some(number.try_into().unwrap_or(u32::MAX)) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(super) fn items(&self) -> &[Self] {
        if let Self::Tuple(items) = self { items } else { &[] }
    }
}

/// Whether OpenCL passes an argument of this type as a handle.
fn is_object_type(name: &str) -> bool {
    let image = name.strip_prefix("image").and_then(|rest| rest.strip_prefix(['1', '2', '3'])?.strip_prefix("d_"));
    matches!(name, "sampler_t" | "queue_t") || image.is_some_and(|rest| rest == "t" || rest.ends_with("_t"))
}

fn source_argument_field(name: &str) -> Option<fn(&mut SourceArgument) -> &mut String> {
    Some(match name {
        "kernel_arg_base_type" => |argument| &mut argument.object_type,
        "kernel_arg_name" => |argument| &mut argument.name,
        "kernel_arg_type" => |argument| &mut argument.type_name,
        "kernel_arg_access_qual" => |argument| &mut argument.access,
        "kernel_arg_type_qual" => |argument| &mut argument.qualifiers,
        _ => return None,
    })
}

impl<'a> Importer<'a> {
    /// A small input can name a large tuple many times.
    pub fn count_items(&mut self, count: usize, position: Position) -> Parsed<()> {
        self.metadata_items += count;
        limits::check(self.metadata_items, limits::OPERANDS, "the number of operands of metadata", position)
    }

    /// Whether `function_metadata` or `variable_metadata` has a use for what has this name.
    pub fn obeys_metadata(name: &str) -> bool {
        source_argument_field(name).is_some()
            || matches!(name, "reqd_work_group_size" | "associated" | "absolute_symbol" | "exclude" | "implicit.ref")
    }

    pub fn function_metadata(&mut self, name: &str, node: Vec<Item<'_>>, position: Position) -> Parsed<()> {
        if name == "associated" {
            return self.refuse(position, "a kernel that other kernels enqueue");
        }
        if let ("reqd_work_group_size", [x, y, z]) = (name, &node[..]) {
            let size = x.number().zip(y.number()).zip(z.number()).map(|((x, y), z)| [x, y, z]);
            self.body.function.attributes.required_workgroup_size = size;
        }
        let Some(field) = source_argument_field(name) else { return Ok(()) };
        self.body.count_values(node.len());
        self.body.check_size(position)?;
        let function = &mut self.body.function;
        let blank = || function.arguments.iter().map(|_| SourceArgument::default()).collect();
        let arguments = function.attributes.source_arguments.get_or_insert_with(blank);
        for (argument, item) in Arc::make_mut(arguments).iter_mut().zip(node) {
            if let Item::Text(text) = item
                && (name != "kernel_arg_base_type" || is_object_type(&text))
            {
                *field(argument) = text.into_owned();
            }
        }
        Ok(())
    }

    pub fn variable_metadata(&self, global: &mut Global, name: &str, node: &[Item<'_>], at: Position) -> Parsed<()> {
        match name {
            "absolute_symbol" if global.space == AddressSpace::Local => {
                match node.iter().filter_map(Item::number).collect::<Vec<_>>()[..] {
                    [start, end] if end.checked_sub(start) == Some(1) => global.fixed_address = Some(start),
                    _ => self.refuse(at, "a range of addresses for a variable in LDS")?,
                }
                Ok(())
            }
            "associated" | "exclude" | "implicit.ref" => self.refuse(at, format_args!("`!{name}`")),
            _ => Ok(()),
        }
    }

    pub(super) fn module_metadata(&mut self, decoder: &mut dyn Decoder<'a>) -> Parsed<()> {
        let (position, flags) = decoder.named_metadata(self, "llvm.module.flags")?.unwrap_or_default();
        for flag in &flags {
            let [_, Item::Text(name), value] = flag.items() else { continue };
            match &**name {
                "amdhsa_code_object_version" | "amdgpu_code_object_version" => {
                    self.module.code_object_version = value.number().map(|hundreds| hundreds / 100);
                }
                // The front end has already written the calls that these describe.
                "amdgpu_printf_kind" | "amdgpu_hostcall" => {}
                _ if name.starts_with("amdgpu") || name.starts_with("amdhsa") => {
                    self.refuse(position, format_args!("the module flag `{name}`"))?;
                }
                _ => {}
            }
        }
        for name in ["llvm.linker.options", "llvm.dependent-libraries"] {
            let (position, nodes) = decoder.named_metadata(self, name)?.unwrap_or_default();
            if nodes.iter().any(|node| !node.items().is_empty()) {
                self.refuse(position, format_args!("`!{name}`"))?;
            }
        }
        let (position, formats) = decoder.named_metadata(self, "llvm.printf.fmts")?.unwrap_or_default();
        for format in &formats {
            match format.items() {
                [] => {}
                [Item::Text(format)] => self.module.printf_formats.push(format.to_string()),
                _ => return fail(position, "each format of `printf` is one string"),
            }
        }
        let (_, versions) = decoder.named_metadata(self, "opencl.ocl.version")?.unwrap_or_default();
        if let Some([major, minor]) = versions.first().map(Item::items) {
            self.module.opencl_version = major.number().zip(minor.number()).map(Into::into);
        }
        Ok(())
    }
}
