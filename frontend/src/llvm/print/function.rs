//! Blocks, phis, terminators and operands.

use super::{address_of, exported, ty, write_argument, write_attributes};
use crate::ir::{Aggregate, Block, Edge, Function, FunctionKind, Module, Opcode, Type, Value};
use crate::text::{Numbers, Spelling, integer, quoted, separated};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;
use std::fmt::{self, Display, Formatter};

pub(super) struct Writer<'a> {
    pub(super) module: &'a Module,
    pub(super) function: &'a Function,
    spelling: Spelling,
    incoming: SecondaryMap<Block, Vec<(Block, Edge)>>,
    /// A phi has one value for each predecessor, so an edge that disagrees with an earlier one gets its own block.
    is_split: SecondaryMap<Edge, bool>,
}

pub(super) fn write(f: &mut Formatter<'_>, module: &Module, function: &Function) -> fmt::Result {
    let writer = &Writer::new(module, function);
    let keyword = match function.kind {
        _ if function.block_count() == 0 => "declare".into(),
        FunctionKind::Kernel if function.attributes.internal => "define internal amdgpu_kernel".into(),
        FunctionKind::Kernel => format!("define {}amdgpu_kernel", exported(&function.attributes.linkage, "")),
        FunctionKind::Subroutine if function.attributes.exported => {
            format!("define {}", exported(&function.attributes.linkage, "")).trim_end().into()
        }
        FunctionKind::Subroutine => "define internal".into(),
    };
    let parameters = if function.block_count() == 0 { &[] } else { function.parameters(function.entry()) };
    let arguments = function.arguments.iter().enumerate().map(|(index, argument)| {
        fmt::from_fn(move |f| {
            write_argument(f, module, argument)?;
            parameters.get(index).map_or(Ok(()), |&parameter| write!(f, " {}", writer.value(parameter)))
        })
    });
    let extension = if function.attributes.signed_result { " signext" } else { "" };
    write!(
        f,
        "\n{keyword}{extension} {} @{}({})",
        writer.ty(function.result),
        quoted(&function.name),
        separated(arguments)
    )?;
    write_attributes(f, module, function)?;
    if function.block_count() == 0 {
        return writeln!(f);
    }
    writeln!(f, " {{")?;
    function.blocks().try_for_each(|block| writer.write_block(f, block))?;
    writeln!(f, "}}")
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, function: &'a Function) -> Self {
        let (mut incoming, mut is_split) = (SecondaryMap::<_, Vec<_>>::new(), SecondaryMap::new());
        let mut first_edges = FxHashMap::default();
        for block in function.blocks() {
            for &edge in function.outgoing_edges(block) {
                let target = function.edge_target(edge);
                let first = *first_edges.entry((block, target)).or_insert(edge);
                is_split[edge] = function.edge_arguments(edge) != function.edge_arguments(first);
                incoming[target].push((block, edge));
            }
        }
        Self { module, function, spelling: Spelling::new(function, Numbers::Replaced), incoming, is_split }
    }

    fn write_block(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let function = self.function;
        writeln!(f, "{}:", self.spelling.block(block))?;
        for (index, &parameter) in function.parameters(block).iter().enumerate().filter(|_| block != function.entry()) {
            let entries = self.incoming[block].iter().map(|&(source, edge)| {
                format!("[ {}, %{} ]", self.value(function.edge_arguments(edge)[index]), self.via(edge, source))
            });
            writeln!(
                f,
                "  {} = phi {} {}",
                self.value(parameter),
                self.ty(function[parameter].ty),
                separated(entries)
            )?;
        }
        let (&terminator, body) = function.instructions(block).split_last().expect("every block has a terminator");
        body.iter().try_for_each(|&instruction| self.write_instruction(f, instruction))?;
        self.write_terminator(f, terminator, function.outgoing_edges(block))?;
        for &edge in function.outgoing_edges(block).iter().filter(|&&edge| self.is_split[edge]) {
            writeln!(f, "{}:\n  br label %{}", self.via(edge, block), self.spelling.block(function.edge_target(edge)))?;
        }
        Ok(())
    }

    /// The block that splits an edge, or else one of the edge's ends.
    fn via(&self, edge: Edge, end: Block) -> String {
        if self.is_split[edge] { format!("$edge{}", edge.index()) } else { self.spelling.block(end).to_owned() }
    }

    fn write_terminator(&self, f: &mut Formatter<'_>, terminator: Value, edges: &[Edge]) -> fmt::Result {
        let operands = self.function.operands(terminator);
        let label =
            |index: usize| format!("label %{}", self.via(edges[index], self.function.edge_target(edges[index])));
        let hint = || super::loop_hint(self.function[terminator].unrolling());
        match self.function[terminator].opcode {
            Opcode::Jump => writeln!(f, "  br {}{}", label(0), hint()),
            Opcode::Branch => writeln!(f, "  br {}, {}, {}{}", self.typed(operands[0]), label(0), label(1), hint()),
            Opcode::Switch => {
                writeln!(f, "  switch {}, {} [", self.typed(operands[0]), label(0))?;
                (1..operands.len())
                    .try_for_each(|case| writeln!(f, "    {}, {}", self.typed(operands[case]), label(case)))?;
                writeln!(f, "  ]")
            }
            Opcode::Return if operands.is_empty() => writeln!(f, "  ret void"),
            Opcode::Return => writeln!(f, "  ret {}", self.typed(operands[0])),
            _ => writeln!(f, "  unreachable"),
        }
    }

    pub(super) fn ty(&self, written: Type) -> impl Display {
        ty(self.module, written)
    }

    pub(super) fn typed(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| write!(f, "{} {}", self.ty(self.function[value].ty), self.value(value)))
    }

    pub(super) fn all_typed(&self, values: &[Value]) -> impl Display {
        separated(values.iter().map(|&value| self.typed(value)))
    }

    pub(super) fn value(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| self.write_value(f, value))
    }

    fn write_value(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let (node, ty) = (&self.function[value], self.function[value].ty);
        let parts = self.all_typed(self.function.operands(value));
        match (node.opcode, self.module.aggregates.get(ty)) {
            (Opcode::Undefined, _) => f.write_str("undef"),
            (Opcode::GlobalAddress, _) => f.write_str(&address_of(&self.module.globals[node.global()])),
            (Opcode::CompoundConstant, Some(Aggregate::Array { .. })) => write!(f, "[{parts}]"),
            (Opcode::CompoundConstant, Some(Aggregate::Struct { packed: true, .. })) => write!(f, "<{{ {parts} }}>"),
            (Opcode::CompoundConstant, Some(_)) => write!(f, "{{ {parts} }}"),
            (Opcode::CompoundConstant, None) if ty.is_vector() => write!(f, "<{parts}>"),
            (Opcode::Constant, Some(_)) => f.write_str("zeroinitializer"),
            (Opcode::Constant, None) if ty.is_vector() => {
                write!(f, "splat ({} {})", self.ty(ty.element()), self.scalar(value))
            }
            (Opcode::Constant | Opcode::CompoundConstant, None) => self.scalar(value).fmt(f),
            _ => self.spelling.value(value).fmt(f),
        }
    }

    fn scalar(&self, constant: Value) -> impl Display {
        let (ty, bits) = (self.function[constant].ty.element(), self.function[constant].immediate);
        fmt::from_fn(move |f| match ty {
            Type::F16 => write!(f, "0xH{bits:04X}"),
            Type::BF16 => write!(f, "0xR{bits:04X}"),
            Type::F32 => write!(f, "0x{:016X}", widen(bits as u32)),
            Type::F64 => write!(f, "0x{bits:016X}"),
            _ if ty.is_pointer() && bits == 0 => f.write_str("null"),
            _ if ty.is_pointer() => write!(f, "inttoptr (i64 {bits} to {})", self.ty(ty)),
            _ => integer(self.function, constant).fmt(f),
        })
    }
}

/// LLVM spells a `float` as the `double` of the same value or payload.
fn widen(bits: u32) -> u64 {
    if f32::from_bits(bits).is_nan() {
        u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
    } else {
        f64::from(f32::from_bits(bits)).to_bits()
    }
}
