//! A function's signature, and the start and the end of its body.

use super::{Decoder, Importer, SymbolId, SymbolKind, unsupported};
use crate::ir::{Argument, Denormals, Flags, Function, FunctionId, FunctionKind, Type, Value};
use crate::text::{Extent, Parsed};
use crate::{Position, limits};

/// What holds for one function.
#[derive(Default)]
pub(super) struct State {
    /// Values, each with the range that it is promised to lie in.
    pub(super) ranges: Vec<(Value, [u64; 2])>,
    /// What the attributes promise of every float operation.
    pub(super) float_flags: Flags,
    pub(super) f32_denormals: Option<Denormals>,
    pub(super) coarse_grained: bool,
    has_signature: bool,
    pub(super) in_phi: bool,
    /// The parameter that points to the variable arguments.
    pub(super) variable_arguments: Option<Value>,
    /// Only the module itself can call such a function, since it is compiled in the usual convention.
    has_graphics_convention: bool,
    /// The immediate of an address is its symbol, and no global.
    pub(super) is_symbolic: bool,
}

impl<'a> Importer<'a> {
    /// A function that need not be in the object may hold what is not supported, as long as no call to it is reached.
    pub(super) fn import_function(
        &mut self,
        decoder: &mut dyn Decoder<'a>,
        id: FunctionId,
        symbol: SymbolId,
    ) -> Parsed<()> {
        self.state.has_signature = false;
        match decoder.function(self, symbol) {
            Ok(()) if self.symbols[symbol].kind == SymbolKind::Declaration => return self.end_declaration(id),
            Ok(()) => {
                self.body.connect()?;
                self.pass_phi_entries()?;
                self.place_prelude();
                self.assume_ranges();
            }
            Err(error) if error.is_unsupported && self.may_defer(symbol) => {
                self.body.count_function();
                self.body.function = self.body.function.without_body();
                self.body.function.attributes.refusal = Some(error.into());
            }
            Err(error) => return Err(error),
        }
        self.body.function.name = std::mem::take(&mut self.module.functions[id].name);
        self.body.finish(&mut self.module.functions[id]);
        Ok(())
    }

    fn end_declaration(&mut self, id: FunctionId) -> Parsed<()> {
        self.body.count_function();
        let (read, declared) = (&self.body.function, &mut self.module.functions[id]);
        declared.name = std::mem::replace(declared, read.without_body()).name;
        let position = declared.position;
        self.own_convention().map_or(Ok(()), |what| unsupported(position, format!("an external function {what}")))
    }

    /// Why the function that is being read is called in another way than LLVM would call it.
    fn own_convention(&self) -> Option<&'static str> {
        let function = &self.body.function;
        let mut types = function.arguments.iter().map(|argument| argument.ty).chain([function.result]);
        let has_fat_pointer = self.fat_pointer.is_some() && types.any(|ty| self.holds_fat_pointer(ty));
        let graphics = self.state.has_graphics_convention.then_some("in the calling convention `amdgpu_gfx`");
        graphics.or(has_fat_pointer.then_some("that is passed a buffer fat pointer"))
    }

    fn holds_fat_pointer(&self, ty: Type) -> bool {
        let parts = self.module.aggregates.get(ty).map_or(&[][..], |aggregate| aggregate.parts());
        self.is_fat_type(ty) || parts.iter().any(|&part| self.holds_fat_pointer(part))
    }

    fn may_defer(&self, symbol: SymbolId) -> bool {
        let is_optional =
            self.body.function.kind == FunctionKind::Subroutine && !self.symbols[symbol].exposure.is_always_written();
        self.extent == Extent::Kernels && self.state.has_signature && is_optional
    }

    /// The length that the function has as text tells how much room to make.
    pub fn begin_function(&mut self, id: SymbolId, result: Type, text_bytes: usize) {
        let symbol = &self.symbols[id];
        let is_kernel = symbol.kind == SymbolKind::Function(FunctionKind::Kernel);
        let mut function = Function::new("", if is_kernel { FunctionKind::Kernel } else { FunctionKind::Subroutine });
        (function.position, function.result) = (symbol.position, result);
        function.attributes.linkage = symbol.exposure.linkage();
        self.begin_body(function, text_bytes);
    }

    pub(super) fn begin_body(&mut self, function: Function, text_bytes: usize) {
        self.body.begin(function, text_bytes);
        self.state = State::default();
        self.stack.clear();
        self.phis.clear();
    }

    /// Constant expressions outside functions are instructions of a function that is then thrown away.
    pub(super) fn begin_constants(&mut self) {
        self.begin_body(Function::new("", FunctionKind::Subroutine), 0);
    }

    pub(super) fn end_constants(&mut self) -> Parsed<()> {
        self.body.count_function();
        self.body.connect()
    }

    pub fn argument(&mut self, mut argument: Argument, position: Position) -> Parsed<Value> {
        let function = &mut self.body.function;
        argument.signed &= function.kind == FunctionKind::Subroutine;
        if let Some(alignment) = &mut argument.alignment {
            // That of a value in memory decides where it lies. Any other is a promise, and a smaller one is still true.
            if argument.by_reference.or(argument.by_value).is_some() {
                limits::check(*alignment, limits::ALIGNMENT, "this alignment", position)?;
            }
            *alignment = limits::ALIGNMENT.min(*alignment);
        }
        let parameter = function.add_parameter(function.entry(), argument.ty);
        function[parameter].position = position;
        // A subroutine's argument is a value of its caller, whose other users have promised nothing.
        let range = argument.range.take().filter(|_| function.kind == FunctionKind::Kernel);
        self.state.ranges.extend(range.map(|bounds| (parameter, bounds)));
        function.arguments.push(argument);
        self.body.check_size(position).map(|()| parameter)
    }

    /// A word before the result's type: a calling convention, or an attribute of the result.
    pub fn prefix(&mut self, word: &str, position: Position) -> Parsed<()> {
        self.body.function.attributes.signed_result |= word == "signext";
        self.state.has_graphics_convention |= word == "amdgpu_gfx";
        self.check_convention(word, position)
    }

    pub fn end_attributes(&mut self, symbol: SymbolId) -> Parsed<()> {
        let is_usual = self.own_convention().is_none();
        let (function, exposure) = (&mut self.body.function, self.symbols[symbol].exposure);
        let attributes = &mut function.attributes;
        self.state.has_signature = true;
        attributes.finite_math = self.state.float_flags.contains(Flags::NO_NANS | Flags::NO_INFINITIES);
        attributes.f32_denormals = self.state.f32_denormals.unwrap_or(attributes.other_denormals);
        if function.kind == FunctionKind::Kernel {
            attributes.internal = exposure.is_local;
            return Ok(());
        }
        attributes.unused_services = Default::default();
        attributes.exported = exposure.is_exported() && !exposure.is_discardable && is_usual;
        // Whichever definition the linker takes must be the one that runs.
        attributes.no_inline =
            exposure.is_replaceable || attributes.no_inline && !attributes.always_inline && !exposure.is_external;
        attributes.exported |= exposure.is_replaceable;
        attributes.linkage.weak &= attributes.exported || exposure.is_discardable;
        if !attributes.exported {
            (attributes.processor, attributes.features) = (None, None);
        }
        Ok(())
    }
}
