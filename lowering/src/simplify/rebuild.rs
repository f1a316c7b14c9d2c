//! Writes legal IR through the simplifier once more, with no expander: the rules make only legal operations of it.

use super::{Builder, Term, Terms};
use crate::edit::{Values, instructions, remove_dead_code};
use crate::legalize::Legal;
use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use gpuc_buffers::Buffer;
use gpuc_frontend::analysis::Analyses;
use gpuc_frontend::ir::{Function, Opcode, Value};

/// The CFG stays as it is. Each block must come after those that dominate it.
pub fn simplify(legal: &mut Legal, analyses: &mut Analyses) {
    let Legal { function: source, known } = &*legal;
    let builder = Builder::new(source, Some(analyses.of(source).dominators()), None);
    let copies = Buffer::filled(None.into(), source.value_count());
    let mut copier = Copier { source, builder: &builder, uses: count_uses(source), copies };
    for block in source.blocks() {
        builder.enter(block);
        for &parameter in source.parameters(block) {
            copier.define(parameter, builder.parameter(source[parameter].ty, Some(known[parameter])));
        }
        source.instructions(block).iter().for_each(|&instruction| copier.copy(instruction));
        for &edge in source.outgoing_edges(block) {
            let arguments: Values = source.edge_arguments(edge).iter().map(|&it| copier.term(it).value).collect();
            builder.add_edge(source.edge_target(edge), &arguments);
        }
    }
    let (mut function, known) = builder.finish().expect("only an expander refuses");
    remove_dead_code(&mut function);
    drop(copier);
    drop(builder);
    *legal = Legal { function, known };
}

fn count_uses(function: &Function) -> Buffer<u8> {
    let mut uses = Buffer::filled(0_u8, function.value_count());
    let edges = function.blocks().flat_map(|block| function.outgoing_edges(block));
    let operands = instructions(function).flat_map(|instruction| function.operands(instruction));
    for used in operands.chain(edges.flat_map(|&edge| function.edge_arguments(edge))) {
        uses[used.index()] = uses[used.index()].saturating_add(1);
    }
    uses
}

struct Copier<'a> {
    source: &'a Function,
    builder: &'a Builder<'a>,
    uses: Buffer<u8>,
    copies: Buffer<PackedOption<Value>>,
}

impl<'a> Copier<'a> {
    fn copy(&mut self, instruction: Value) {
        let node = self.source[instruction];
        self.builder.set_position(node.position);
        let operands: Terms = self.source.operands(instruction).iter().map(|&operand| self.term(operand)).collect();
        let copy = match node.opcode {
            Opcode::ExtractElement => operands[0].element(operands[1].node().immediate as u32),
            _ => self.builder.build(node, &operands),
        };
        self.define(instruction, copy);
    }

    fn define(&mut self, original: Value, copy: Term) {
        self.copies[original.index()] = copy.value.into();
        if self.uses[original.index()] > 1 {
            copy.share();
        }
    }

    fn term(&mut self, original: Value) -> Term<'a> {
        if let Some(copy) = self.copies[original.index()].expand() {
            return self.builder.term(copy);
        }
        let node = &self.source[original];
        let constant = match node.opcode {
            Opcode::Constant => self.builder.constant(node.ty, node.immediate),
            Opcode::GlobalAddress => self.builder.global_address(node.ty, node.global()),
            _ => self.builder.undefined(node.ty),
        };
        self.copies[original.index()] = constant.value.into();
        constant
    }
}
