//! Blocks, instructions and operands.

use super::switches;
use crate::ir::implied::{self, Known};
use crate::ir::{
    Block, Edge, Function, Intrinsic, Module, Narrowing, Opcode, Properties, Scope, Type, Unrolling, Value,
};
use crate::language::words::{
    ACCESS_SWITCHES, FLAGS, INTRINSIC_PREFIX, UNROLLINGS, default_ordering, names_an_operation,
};
use crate::text::{Numbers, Spelling, escaped, integer, quoted, separated};
use cranelift_entity::EntityRef;
use std::fmt::{self, Display, Formatter};

/// Writes a function, as a whole with [`Display`], or in pieces for a dump that adds to it.
pub struct Printer<'a> {
    module: &'a Module,
    pub(super) function: &'a Function,
    spelling: Spelling,
    /// The order of the definitions in the text.
    ranks: Vec<u32>,
}

impl<'a> Printer<'a> {
    pub fn new(module: &'a Module, function: &'a Function) -> Self {
        let mut ranks = vec![u32::MAX; function.value_count()];
        let values =
            function.blocks().flat_map(|block| function.parameters(block).iter().chain(function.instructions(block)));
        for (rank, value) in (0..).zip(values) {
            ranks[value.index()] = rank;
        }
        Self { module, function, spelling: Spelling::new(function, Numbers::Kept), ranks }
    }

    pub(super) fn ty(&self, ty: Type) -> impl Display {
        self.module.aggregates.display(ty)
    }

    pub fn block_name(&self, block: Block) -> &str {
        self.spelling.block(block)
    }

    /// The header and the instructions, each with its line's end.
    pub fn block(&self, block: Block) -> impl Display {
        fmt::from_fn(move |f| {
            writeln!(f, "{}", self.block_header(block))?;
            self.function.instructions(block).iter().try_for_each(|&value| writeln!(f, "  {}", self.instruction(value)))
        })
    }

    /// Such as `loop(%i: i32):`.
    pub fn block_header(&self, block: Block) -> impl Display {
        fmt::from_fn(move |f| {
            let parameters = self.function.parameters(block);
            if parameters.is_empty() || block == self.function.entry() {
                return write!(f, "{}:", self.block_name(block));
            }
            let parameters = parameters.iter().map(|&parameter| self.definition(parameter));
            write!(f, "{}({}):", self.block_name(block), separated(parameters))
        })
    }

    fn definition(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{}: {}", self.spelling.value(value), self.ty(self.function[value].ty)))
    }

    /// A name such as `%sum`, or a constant without its type.
    pub fn value(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| self.write_value(f, value))
    }

    fn write_value(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let (node, ty) = (&self.function[value], self.function[value].ty);
        match node.opcode {
            Opcode::Undefined => f.write_str("undef"),
            Opcode::GlobalAddress => {
                write!(f, "@{}", quoted(&self.module.globals[node.global()].name))
            }
            Opcode::CompoundConstant if ty.is_vector() || ty.is_aggregate() => {
                write!(f, "[{}]", separated(self.function.operands(value).iter().map(|&part| self.value(part))))
            }
            Opcode::Constant if ty.is_aggregate() => f.write_str("zero"),
            Opcode::Constant if ty.is_float() => write_float(f, ty.element(), node.immediate),
            Opcode::Constant if ty.is_pointer() && node.immediate == 0 => f.write_str("null"),
            Opcode::Constant | Opcode::CompoundConstant => integer(self.function, value).fmt(f),
            _ => self.spelling.value(value).fmt(f),
        }
    }

    /// One line, without its indent and its end.
    pub fn instruction(&self, instruction: Value) -> impl Display {
        fmt::from_fn(move |f| {
            if self.function[instruction].ty != Type::VOID {
                write!(f, "{} = ", self.definition(instruction))?;
            }
            self.write_operation(f, instruction)?;
            self.write_operands(f, instruction)?;
            let node = &self.function[instruction];
            match matches!(node.opcode, Opcode::Jump | Opcode::Branch).then(|| node.unrolling()) {
                Some(Unrolling::By(copies)) => write!(f, " unroll({copies})"),
                hint => UNROLLINGS.iter().filter(|row| Some(row.1) == hint).try_for_each(|row| write!(f, " {}", row.0)),
            }
        })
    }

    fn write_operation(&self, f: &mut Formatter<'_>, instruction: Value) -> fmt::Result {
        let node = &self.function[instruction];
        let name = node.opcode.name();
        match node.opcode {
            Opcode::ICmp => write!(f, "{name} {}", node.int_condition().name()),
            Opcode::FCmp => write!(f, "{name} {}", node.float_condition().name()),
            Opcode::Reduce | Opcode::Intrinsic(Intrinsic::WaveReduce) => {
                write!(f, "{name} {}", node.reduction().name())
            }
            Opcode::Intrinsic(Intrinsic::Matrix) => f.write_str(node.matrix().name),
            Opcode::Intrinsic(_) if Opcode::from_name(name).is_some() => write!(f, "{INTRINSIC_PREFIX}{name}"),
            opcode if names_an_operation(opcode) => write!(f, "{name} {}", node.access().operation.name()),
            _ => f.write_str(name),
        }?;
        let mut flags = node.flags;
        for (word, flag) in FLAGS {
            if flags.contains(flag) {
                flags -= flag;
                write!(f, " {word}")?;
            }
        }
        if node.opcode.has_access() { self.write_access(f, instruction) } else { Ok(()) }
    }

    fn write_access(&self, f: &mut Formatter<'_>, instruction: Value) -> fmt::Result {
        let (node, access) = (&self.function[instruction], self.function[instruction].access());
        let last = self.function.operands(instruction).last().map(|&last| self.function[last].ty);
        let words = [
            (access.narrowing != Narrowing::None, access.narrowing.name()),
            (
                access.ordering != default_ordering(node.opcode) && !access.ordering.name().is_empty(),
                access.ordering.name(),
            ),
            (access.scope != Scope::System, access.scope.name()),
        ];
        words.iter().filter(|(is_written, _)| *is_written).try_for_each(|(_, word)| write!(f, " {word}"))?;
        switches(&ACCESS_SWITCHES, &access).fmt(f)?;
        if access.alias_class != 0 {
            write!(f, " alias({})", access.alias_class)?;
        }
        if access.alignment != implied::alignment(self.module, node.ty, last, node.opcode) {
            write!(f, " align({})", access.alignment)?;
        }
        Ok(())
    }

    /// The type of an operand that the reader knows when it meets it.
    fn evident_type(&self, operand: Value, user: Value) -> Option<Type> {
        let node = &self.function[operand];
        (node.opcode == Opcode::GlobalAddress || self.ranks[operand.index()] < self.ranks[user.index()])
            .then_some(node.ty)
    }

    fn write_operands(&self, f: &mut Formatter<'_>, instruction: Value) -> fmt::Result {
        let (function, node) = (self.function, &self.function[instruction]);
        let operands = function.operands(instruction);
        let evident = operands.iter().map(|&operand| self.evident_type(operand, instruction));
        let result = Some(node.ty).filter(|&ty| ty != Type::VOID);
        let known = Known::new(self.module, function, (node.opcode, node.immediate), result, evident);
        let operand = |index: usize| {
            let (operand, ty) = (operands[index], function[operands[index]].ty);
            fmt::from_fn(move |f| {
                if self.evident_type(operand, instruction).or(known.operand(index)) != Some(ty) {
                    write!(f, "({}) ", self.ty(ty))?;
                }
                self.write_value(f, operand)
            })
        };
        let all = separated((0..operands.len()).map(operand));
        let block = function.block_of(instruction).filter(|_| node.is(Properties::TERMINATOR));
        let edges = block.map_or(&[][..], |block| function.outgoing_edges(block));
        match node.opcode {
            Opcode::Alloca => write!(f, " {}", node.alloca_size()),
            Opcode::Offset if node.immediate != 1 => write!(f, " {all} * {}", node.immediate),
            Opcode::ExtractField | Opcode::InsertField => write!(f, " {all}, {}", node.immediate),
            Opcode::Call | Opcode::CallIndirect => {
                write!(f, " @{}({all})", quoted(&self.module.functions[node.callee()].name))
            }
            Opcode::Assembly => {
                let assembly = self.module.assembly(node.immediate).ok_or(fmt::Error)?;
                let [code, constraints] = [&assembly.code, &assembly.constraints].map(|text| escaped(text.as_bytes()));
                write!(f, "{} {code}, {constraints}({all})", if assembly.is_volatile { " volatile" } else { "" })
            }
            Opcode::Jump => write!(f, " {}", separated(edges.iter().map(|&edge| self.edge(edge)))),
            Opcode::Branch => write!(f, " {all}, {}", separated(edges.iter().map(|&edge| self.edge(edge)))),
            Opcode::Switch => (0..operands.len()).zip(edges).try_for_each(|(index, &edge)| match index {
                0 => write!(f, " {}, {}", operand(0), self.edge(edge)),
                _ => write!(f, ", {}: {}", operand(index), self.edge(edge)),
            }),
            _ if operands.is_empty() => Ok(()),
            _ => write!(f, " {all}"),
        }
    }

    /// Such as `loop(%next, 0)`.
    pub fn edge(&self, edge: Edge) -> impl Display {
        fmt::from_fn(move |f| {
            f.write_str(self.block_name(self.function.edge_target(edge)))?;
            match self.function.edge_arguments(edge) {
                [] => Ok(()),
                arguments => write!(f, "({})", separated(arguments.iter().map(|&argument| self.value(argument)))),
            }
        })
    }
}

/// The shortest decimal that gives these bits again, or the bits of a NaN.
fn write_float(f: &mut Formatter<'_>, ty: Type, bits: u64) -> fmt::Result {
    let single = match ty {
        Type::F64 if !f64::from_bits(bits).is_nan() => return write!(f, "{:?}", f64::from_bits(bits)),
        Type::F32 => f32::from_bits(bits as u32),
        Type::F16 => half::f16::from_bits(bits as u16).to_f32(),
        Type::BF16 => half::bf16::from_bits(bits as u16).to_f32(),
        _ => f32::NAN,
    };
    if single.is_nan() { write!(f, "f0x{bits:X}") } else { write!(f, "{single:?}") }
}
