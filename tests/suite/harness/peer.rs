//! llc as a second compiler. Its objects show up a misreading of the instruction set that gpuc and the emulator share.

use super::{Failure, Target};
use gpuc_emulator::CodeObject;
use gpuc_frontend::ir::{Aggregate, Aggregates, Module, Opcode, Type, Value};
use gpuc_testing::Tool;

#[derive(Clone, Copy)]
pub struct Llc(Tool);

impl Llc {
    pub fn find() -> Option<Self> {
        Tool::find("llc-22").map(Self)
    }

    /// With 16-bit registers on gfx1100, LLVM 22 can lose half of a `<2 x half>`, so they are turned off.
    pub fn compile(self, text: &str, target: Target) -> Result<CodeObject, Failure> {
        super::load_peer(&self.object_with(text, target, "")?)
    }

    fn object_with(self, text: &str, target: Target, features: &str) -> Result<Vec<u8>, Failure> {
        let (processor, features) = (
            format!("-mcpu={}", target.processor),
            format!("-mattr=+wavefrontsize{},-real-true16{features}", target.wave_size),
        );
        let arguments = ["-mtriple=amdgcn-amd-amdhsa", &processor, &features, "-O2", "-filetype=obj", "-o", "-"];
        self.0.run(&arguments, text.as_bytes()).map_err(|error| Failure::new("llc", error))
    }

    /// For linking with gpuc's objects, whose stack pointer counts the bytes of one lane on every processor.
    pub fn object(self, text: &str, target: Target) -> Result<Vec<u8>, Failure> {
        self.object_with(text, target, ",+enable-flat-scratch")
    }
}

/// The kernels of several modules with no subroutines as one, which saves llc's start-up.
pub fn merge<'a>(modules: impl Iterator<Item = &'a Module>) -> Module {
    let mut merged = Module::default();
    for module in modules {
        for mut function in module.functions.values().cloned() {
            for value in (0..function.value_count() as u32).map(Value::from_u32) {
                let node = &mut function[value];
                if node.opcode == Opcode::GlobalAddress {
                    node.immediate += merged.globals.len() as u64;
                }
                node.ty = import(node.ty, &module.aggregates, &mut merged.aggregates);
            }
            for argument in &mut function.arguments {
                let mut import = |ty| import(ty, &module.aggregates, &mut merged.aggregates);
                (argument.ty, argument.by_reference) = (import(argument.ty), argument.by_reference.map(import));
            }
            merged.functions.push(function);
        }
        merged.globals.extend(module.globals.values().cloned());
    }
    merged
}

fn import(ty: Type, from: &Aggregates, to: &mut Aggregates) -> Type {
    let Some(mut aggregate) = from.get(ty).cloned() else { return ty };
    match &mut aggregate {
        Aggregate::Array { element, .. } => *element = import(*element, from, to),
        Aggregate::Struct { fields, .. } => fields.iter_mut().for_each(|field| *field = import(*field, from, to)),
        _ => unreachable!("an aggregate is an array or a structure"),
    }
    to.intern(aggregate)
}
