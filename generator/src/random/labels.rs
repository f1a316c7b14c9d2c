//! Blocks with random parameters, and the edges that lead to them.

use super::Generator;
use super::values::{Entry, Spread};
use gpuc_frontend::ir::{Block, Opcode, Type, Value};

pub struct Label {
    block: Block,
    /// The block's parameters are the hash, a count if the label has one, and then these.
    parameters: Vec<Parameter>,
    has_count: bool,
    /// What is in scope at every edge so far.
    pub scope: Option<Vec<Entry>>,
}

#[derive(Clone, Copy)]
struct Parameter {
    ty: Type,
    spread: Spread,
    /// Some edges pass an undefined value. An `i1` parameter that follows says whether this one did not.
    optional: bool,
}

/// Where an edge leads.
#[derive(Clone, Copy)]
pub struct Target {
    pub label: usize,
    /// The argument for the label's count.
    pub count: Option<Value>,
}

impl Generator<'_> {
    /// A label that takes a count, which is what makes cycles end, if it is given a first value for it.
    pub(super) fn label(&mut self, count: Option<Value>) -> Target {
        let mut types: Vec<_> = [Type::I32].into_iter().chain(count.map(|count| self.code.ty(count))).collect();
        let mut parameters: Vec<Parameter> = Vec::new();
        for _ in 0..self.random.usize(..=self.settings.parameters) {
            let parameter = match (self.random.u8(..16), parameters.last()) {
                // Two of a kind can be swapped.
                (0..4, Some(&last)) => last,
                (4, _) => Parameter { ty: self.pointer_type(), spread: Spread::Divergent, optional: false },
                (choice, _) => Parameter { ty: self.any_type(), spread: self.spread(), optional: choice == 5 },
            };
            types.push(parameter.ty);
            types.extend(parameter.optional.then_some(Type::I1));
            parameters.push(parameter);
        }
        let block = self.code.add_block(&types);
        self.labels.push(Label { block, parameters, has_count: count.is_some(), scope: None });
        Target { label: self.labels.len() - 1, count }
    }

    /// Continues at a label, and gives its count.
    pub(super) fn enter(&mut self, target: Target) -> Option<Value> {
        let label = &self.labels[target.label];
        self.scope = label.scope.clone().expect("an edge leads to a label before it is entered");
        let mut values = self.code.enter(label.block).into_iter();
        let mut next = || values.next().expect("the block has the label's parameters");
        self.hash = next();
        let count = label.has_count.then(&mut next);
        for parameter in label.parameters.clone() {
            let mut value = next();
            if parameter.optional {
                let stand_in = self.constant(parameter.ty);
                value = self.code.select(next(), value, stand_in);
            }
            self.define(value, parameter.spread);
        }
        count
    }

    /// The target and arguments of an edge from the current block.
    pub(super) fn edge(&mut self, target: Target) -> (Block, Vec<Value>) {
        let mut arguments = vec![self.hash];
        arguments.extend(target.count);
        let own = self.code.function.parameters(self.labels[target.label].block).to_vec();
        for Parameter { ty, spread, optional } in self.labels[target.label].parameters.clone() {
            let is_given = !optional || self.random.bool();
            let is_alike = |entry: &&Entry| {
                own.contains(&entry.value) && entry.spread == spread && self.code.ty(entry.value) == ty
            };
            let alike: Vec<_> = self.scope.iter().filter(is_alike).map(|entry| entry.value).collect();
            arguments.push(match self.random.u8(..10) {
                _ if !is_given => self.code.function.undefined(ty),
                0..4 if !alike.is_empty() => self.pick(&alike),
                _ => self.operand(ty, spread),
            });
            arguments.extend(optional.then(|| self.code.constant(Type::I1, is_given.into())));
        }
        let label = &mut self.labels[target.label];
        let scope = label.scope.get_or_insert_with(|| self.scope.clone());
        scope.truncate(scope.iter().zip(&self.scope).take_while(|(a, b)| a.value == b.value).count());
        (label.block, arguments)
    }

    pub(super) fn terminate(&mut self, opcode: Opcode, operands: &[Value], targets: &[Target]) {
        let edges: Vec<_> = targets.iter().map(|&target| self.edge(target)).collect();
        self.code.terminate(opcode, operands, &edges);
    }

    pub(super) fn jump(&mut self, target: Target) {
        self.terminate(Opcode::Jump, &[], &[target]);
    }

    /// Branches on a condition, which is at random inverted with the edges swapped.
    pub(super) fn branch(&mut self, mut condition: Value, mut targets: [Target; 2]) {
        if self.chance(25) {
            condition = self.code.apply_constant(Opcode::Xor, condition, 1);
            targets.reverse();
        }
        self.terminate(Opcode::Branch, &[condition], &targets);
    }

    /// A label with no parameters but the hash, for one edge.
    pub(super) fn arm(&mut self) -> Target {
        let block = self.code.add_block(&[Type::I32]);
        self.labels.push(Label { block, parameters: Vec::new(), has_count: false, scope: None });
        Target { label: self.labels.len() - 1, count: None }
    }
}
