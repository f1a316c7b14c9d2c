//! The little metadata that changes the code or its description. What is attached to an instruction is a promise or a
//! hint, and LangRef lets any of it be dropped.

use super::{Reader, plain_name};
use crate::ir::{Access, AddressSpace, Flags, Global, SourceArgument, Type};
use crate::text::{Parsed, fail, scalar_bits};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
enum Item<'a> {
    Node(u64),
    Text(&'a str),
    Number(f64),
    Other,
}

impl Item<'_> {
    fn number(&self) -> Option<u32> {
        if let Self::Number(number) = *self { Some(number as u32) } else { None }
    }
}

/// Whether OpenCL passes an argument of this type as a handle.
fn is_object_type(name: &str) -> bool {
    let image = name.strip_prefix("image").and_then(|rest| rest.strip_prefix(['1', '2', '3'])?.strip_prefix("d_"));
    matches!(name, "sampler_t" | "queue_t") || image.is_some_and(|rest| rest == "t" || rest.ends_with("_t"))
}

impl<'a> Reader<'a> {
    /// The `, !name !node` pairs that end an instruction, as far as they change its flags or its access.
    #[inline]
    pub(super) fn attachments(&mut self, flags: &mut Flags, access: &mut Access) -> Parsed<()> {
        while self.cursor.eat(b',') {
            if self.cursor.peek() != b'!' {
                return self.cursor.expected("metadata or the end of the instruction");
            }
            match self.cursor.identifier(1)? {
                "fpmath" => *flags |= self.accuracy()?,
                "mmra" => access.local_only = self.names_local_memory_alone()?,
                name => {
                    match name {
                        "amdgpu.noclobber" => access.unclobbered = true,
                        "invariant.load" => access.invariant = true,
                        "nontemporal" => access.nontemporal = true,
                        "amdgpu.no.fine.grained.memory" => access.coarse_grained = true,
                        _ => {}
                    }
                    self.skip_node()?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn skip_node(&mut self) -> Parsed<()> {
        if self.cursor.peek() != b'!' {
            return self.cursor.expected("a metadata node");
        }
        if self.cursor.eat_number(1).is_none() {
            self.cursor.advance(1);
            self.cursor.word();
            if !matches!(self.cursor.peek(), b'{' | b'(') {
                return self.cursor.expected("a metadata node");
            }
            self.cursor.skip_brackets()?;
        }
        Ok(())
    }

    fn accuracy(&mut self) -> Parsed<Flags> {
        let start = self.cursor;
        let number = if start.peek() == b'!' { self.cursor.eat_number(1) } else { None };
        if let Some(&flags) = number.and_then(|number| self.accuracies.get(&number)) {
            return Ok(flags);
        }
        self.cursor = start;
        let flags = match self.node()?.first() {
            Some(Item::Number(2.5..)) => Flags::ULP_1 | Flags::ULP_2_5,
            Some(Item::Number(1.0..)) => Flags::ULP_1,
            _ => Flags::empty(),
        };
        self.accuracies.extend(number.map(|number| (number, flags)));
        Ok(flags)
    }

    /// The node is a tag, which is a pair of strings, or a list of tags.
    fn names_local_memory_alone(&mut self) -> Parsed<bool> {
        let mut items = self.node()?;
        for index in 0..items.len().min(8) {
            if let Item::Node(number) = items[index] {
                items.extend(self.numbered_node(number)?);
            }
        }
        let names = |space| {
            items.windows(2).any(|tag| {
                matches!(tag[0], Item::Text("amdgpu-synchronize-as" | "amdgpu-as")) && tag[1] == Item::Text(space)
            })
        };
        Ok(names("local") && !names("global"))
    }

    pub(super) fn function_metadata(&mut self) -> Parsed<()> {
        let (position, name) = (self.cursor.position(), self.cursor.identifier(1)?);
        let field: fn(&mut SourceArgument) -> &mut String = match name {
            "kernel_arg_base_type" => |argument| &mut argument.object_type,
            "kernel_arg_name" => |argument| &mut argument.name,
            "kernel_arg_type" => |argument| &mut argument.type_name,
            "kernel_arg_access_qual" => |argument| &mut argument.access,
            "kernel_arg_type_qual" => |argument| &mut argument.qualifiers,
            "reqd_work_group_size" => {
                let sizes: Vec<_> = self.node()?.iter().filter_map(Item::number).collect();
                self.body.function.attributes.required_workgroup_size = sizes.try_into().ok();
                return Ok(());
            }
            "associated" => {
                self.refuse(position, "a kernel that other kernels enqueue")?;
                return self.skip_node();
            }
            _ => return self.skip_node(),
        };
        let (position, items) = (self.cursor.position(), self.node()?);
        self.body.count_values(items.len());
        self.body.check_size(position)?;
        let function = &mut self.body.function;
        let blank = || function.arguments.iter().map(|_| SourceArgument::default()).collect();
        let arguments = function.attributes.source_arguments.get_or_insert_with(blank);
        for (argument, item) in Arc::make_mut(arguments).iter_mut().zip(items) {
            if let Item::Text(text) = item
                && (name != "kernel_arg_base_type" || is_object_type(text))
            {
                *field(argument) = plain_name(text);
            }
        }
        Ok(())
    }

    pub(super) fn variable_metadata(&mut self, global: &mut Global) -> Parsed<()> {
        match (self.cursor.position(), self.cursor.identifier(1)?) {
            (position, "absolute_symbol") if global.space == AddressSpace::Local => {
                let range: Vec<_> = self.node()?.iter().filter_map(Item::number).collect();
                match range[..] {
                    [start, end] if end.checked_sub(start) == Some(1) => global.fixed_address = Some(start),
                    _ => self.refuse(position, "a range of addresses for a variable in LDS")?,
                }
                Ok(())
            }
            (position, name @ ("associated" | "exclude" | "implicit.ref")) => {
                self.refuse(position, format_args!("`!{name}`"))?;
                self.skip_node()
            }
            _ => self.skip_node(),
        }
    }

    pub(super) fn module_metadata(&mut self) -> Parsed<()> {
        let outline = self.outline;
        let position_of = |name: &str| outline.named_metadata[name].position();
        for flag in self.named_nodes("llvm.module.flags")? {
            let [_, Item::Text(name), value] = flag[..] else { continue };
            match name {
                "amdhsa_code_object_version" | "amdgpu_code_object_version" => {
                    self.module.code_object_version = value.number().map(|hundreds| hundreds / 100);
                }
                // The front end has already written the calls that these describe.
                "amdgpu_printf_kind" | "amdgpu_hostcall" => {}
                _ if name.starts_with("amdgpu") || name.starts_with("amdhsa") => {
                    self.refuse(position_of("llvm.module.flags"), format_args!("the module flag `{name}`"))?;
                }
                _ => {}
            }
        }
        for name in ["llvm.linker.options", "llvm.dependent-libraries"] {
            if self.named_nodes(name)?.iter().any(|node| !node.is_empty()) {
                self.refuse(position_of(name), format_args!("`!{name}`"))?;
            }
        }
        for node in self.named_nodes("llvm.printf.fmts")? {
            match node[..] {
                [] => {}
                [Item::Text(format)] => self.module.printf_formats.push(plain_name(format)),
                _ => return fail(position_of("llvm.printf.fmts"), "each format of `printf` is one string"),
            }
        }
        if let Some([major, minor]) = self.named_nodes("opencl.ocl.version")?.first().map(Vec::as_slice) {
            self.module.opencl_version = major.number().zip(minor.number()).map(Into::into);
        }
        Ok(())
    }

    /// The string that a node starts with, or an empty one.
    pub(super) fn first_text(&mut self) -> Parsed<&'a str> {
        Ok(if let Some(&Item::Text(text)) = self.node()?.first() { text } else { "" })
    }

    fn named_nodes(&mut self, name: &str) -> Parsed<Vec<Vec<Item<'a>>>> {
        let Some(&start) = self.outline.named_metadata.get(name) else { return Ok(Vec::new()) };
        let numbers = self.at(start, Self::tuple)?.into_iter();
        numbers
            .map(|item| if let Item::Node(number) = item { self.numbered_node(number) } else { Ok(Vec::new()) })
            .collect()
    }

    /// The items of `!7` or of `!{...}`.
    fn node(&mut self) -> Parsed<Vec<Item<'a>>> {
        match self.item()? {
            Ok(Item::Node(number)) => self.numbered_node(number),
            Ok(_) => Ok(Vec::new()),
            Err(start) => self.at(start, Self::tuple),
        }
    }

    fn numbered_node(&mut self, number: u64) -> Parsed<Vec<Item<'a>>> {
        self.outline.metadata.get(&number).map_or(Ok(Vec::new()), |&start| self.at(start, Self::tuple))
    }

    fn tuple(&mut self) -> Parsed<Vec<Item<'a>>> {
        self.cursor.expect(b'!')?;
        self.cursor.expect(b'{')?;
        let mut items = Vec::with_capacity(16);
        while self.cursor.next_item(b'}', items.len())? {
            items.push(self.item()?.unwrap_or(Item::Other));
        }
        Ok(items)
    }

    /// An item, or else the start of a tuple that is written in its place.
    fn item(&mut self) -> Parsed<Result<Item<'a>, crate::text::Cursor<'a>>> {
        let start = self.cursor;
        if start.peek() == b'!' {
            if start.peek_second() == b'"' {
                return Ok(Ok(Item::Text(self.cursor.identifier(1)?)));
            }
            if let Some(number) = self.cursor.eat_number(1) {
                return Ok(Ok(Item::Node(number)));
            }
            self.skip_node()?;
            return Ok(if start.peek_second() == b'{' { Err(start) } else { Ok(Item::Other) });
        }
        if matches!(start.peek_word(), "i32" | "i64" | "float") {
            let ty = self.ty()?;
            if let Ok(bits) = scalar_bits(&mut self.cursor, ty) {
                return Ok(Ok(Item::Number(if ty == Type::F32 {
                    f32::from_bits(bits as u32).into()
                } else {
                    bits as f64
                })));
            }
        }
        while !matches!(self.cursor.peek(), b',' | b'}') {
            super::outline::skip_token(&mut self.cursor, "metadata")?;
        }
        Ok(Ok(Item::Other))
    }
}
