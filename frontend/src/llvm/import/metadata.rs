//! The little metadata that changes the code or its description. What is attached to an instruction is a promise or a
//! hint, and LangRef lets any of it be dropped.

use super::{Decoder, Importer};
use crate::ir::{AddressSpace, Flags, Global, Node, Opcode, SourceArgument, Type, Unrolling, Value};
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

    fn number(&self) -> Option<u32> {
        if let Self::Integer(number) = *self { Some(number.try_into().unwrap_or(u32::MAX)) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(super) fn items(&self) -> &[Self] {
        if let Self::Tuple(items) = self { items } else { &[] }
    }
}

/// A kind of metadata on instructions that is obeyed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Attachment {
    /// It says all by being there.
    Plain(Mark),
    Accuracy,
    FenceTags,
    Loop,
    Range,
}

/// What an attachment says of its instruction. It depends on the node alone, so a decoder may keep it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mark {
    Nothing,
    Flags(Flags),
    LocalOnly,
    Unclobbered,
    Invariant,
    Nontemporal,
    CoarseGrained,
    Unrolling(Unrolling),
    Range([u64; 2]),
}

impl Attachment {
    #[inline]
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "fpmath" => Self::Accuracy,
            "llvm.loop" => Self::Loop,
            "range" => Self::Range,
            "mmra" => Self::FenceTags,
            "amdgpu.noclobber" => Self::Plain(Mark::Unclobbered),
            "invariant.load" => Self::Plain(Mark::Invariant),
            "nontemporal" => Self::Plain(Mark::Nontemporal),
            "amdgpu.no.fine.grained.memory" => Self::Plain(Mark::CoarseGrained),
            _ => return None,
        })
    }

    pub fn mark(self, node: &[Item<'_>]) -> Mark {
        match (self, node) {
            (Self::Plain(mark), _) => mark,
            (Self::Accuracy, [Item::Float(2.5..), ..]) => Mark::Flags(Flags::ULP_1 | Flags::ULP_2_5),
            (Self::Accuracy, [Item::Float(1.0..), ..]) => Mark::Flags(Flags::ULP_1),
            (Self::FenceTags, _) if names_space(node, "local") && !names_space(node, "global") => Mark::LocalOnly,
            (Self::Loop, _) => Mark::Unrolling(unrolling(node)),
            (Self::Range, &[Item::Integer(low), Item::Integer(end)]) => Mark::Range([low, end]),
            _ => Mark::Nothing,
        }
    }
}

/// Of a loop's several hints, the first in this list counts.
fn unrolling(node: &[Item<'_>]) -> Unrolling {
    let find = |name: &str| {
        let is_named =
            |hint: &&[Item<'_>]| hint.first().and_then(|key| key.text()?.strip_prefix("llvm.loop.")) == Some(name);
        node.iter().map(Item::items).find(is_named)
    };
    let count = find("unroll.count").and_then(|hint| hint.get(1)?.number());
    let hints = [
        find("unroll.disable").map(|_| Unrolling::Never),
        count.map(Unrolling::By),
        find("unroll.full").map(|_| Unrolling::Whole),
        find("unroll.enable").map(|_| Unrolling::Wanted),
        find("disable_nonforced").map(|_| Unrolling::Never),
        find("unroll.runtime.disable").map(|_| Unrolling::IfCounted),
    ];
    hints.into_iter().flatten().next().unwrap_or_default()
}

/// The node is a tag, which is a pair of strings, or a list of tags.
fn names_space(node: &[Item<'_>], space: &str) -> bool {
    let is_tag = |tag: &[Item<'_>]| match tag {
        [key, value] => {
            matches!(key.text(), Some("amdgpu-synchronize-as" | "amdgpu-as")) && value.text() == Some(space)
        }
        _ => false,
    };
    is_tag(node) || node.iter().any(|item| is_tag(item.items()))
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
    /// `value` is what the instruction gave.
    pub fn mark(&mut self, mut value: Value, mark: Mark) {
        let function = &mut self.body.function;
        if let (Opcode::Compose, Some(&old)) = (function[value].opcode, function.operands(value).first())
            && function[old].opcode == Opcode::CmpXchg
        {
            value = old;
        }
        let node = &mut function[value];
        if !matches!(node.opcode, Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence) {
            match mark {
                Mark::Flags(flags) => node.flags |= flags,
                Mark::Unrolling(hint) if matches!(node.opcode, Opcode::Jump | Opcode::Branch) => {
                    node.set_unrolling(hint)
                }
                _ => {}
            }
            return;
        }
        let mut access = node.access();
        match mark {
            Mark::Nothing | Mark::Flags(_) | Mark::Unrolling(_) => {}
            Mark::Range(bounds) => {
                // What is loaded from an alloca may turn out to be a value that has other users.
                let space = function.operands(value).first().and_then(|&address| function[address].ty.address_space());
                if !matches!(space, None | Some(AddressSpace::Private | AddressSpace::Flat)) {
                    self.state.ranges.push((value, bounds));
                }
                return;
            }
            Mark::LocalOnly => access.local_only = node.opcode == Opcode::Fence,
            Mark::Unclobbered => access.unclobbered = true,
            Mark::Invariant => access.invariant = true,
            Mark::Nontemporal => access.nontemporal = true,
            Mark::CoarseGrained => access.coarse_grained = true,
        }
        node.immediate = access.to_immediate();
    }

    /// States each range at the end of its value's block. Narrow integers have a small range anyway.
    pub(super) fn assume_ranges(&mut self) {
        let (function, mut ranges) = (&mut self.body.function, std::mem::take(&mut self.state.ranges));
        ranges.retain(|&(value, _)| matches!(function[value].ty, Type::I32 | Type::I64));
        let mut placed: Vec<_> =
            ranges.into_iter().filter_map(|range| Some((function.block_of(range.0)?, range))).collect();
        placed.sort_by_key(|&(block, _)| block);
        for ranges in placed.chunk_by(|first, second| first.0 == second.0) {
            let (block, terminator) = (ranges[0].0, function.terminator(ranges[0].0));
            function.retain_instructions(block, |instruction| instruction != terminator);
            for &(_, (value, bounds)) in ranges {
                let [low, end] = bounds.map(|bound| function.constant(function[value].ty, bound));
                let node = Node::new(Opcode::AssumeRange, Type::VOID).at(function[value].position);
                function.append(block, node, &[value, low, end]);
            }
            function.place(block, terminator);
        }
    }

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
