//! The uniformity analysis of [`gpuc_cfg`], run on the thread CFG of the MachineIR.
//!
//! It checks selection: what is kept once for the wave must be the same in all the lanes that read it.

use cranelift_entity::EntityRef;
use gpuc_buffers::Lists;
use gpuc_cfg::{Cause, Divergence, Inst, Ssa, SsaVisitor};
use rustc_hash::FxHashMap;

use crate::verify::{Fault, ensure, locate};
use crate::{Argument, Block, Class, File, Function, Instruction, Opcode, Operand, Operation, Properties, Value};

/// Whether the results of an operation may differ between lanes whatever its operands.
type IsSource = fn(&Operation) -> bool;

/// A function's values as its threads see them. Mask code is left out.
///
/// Values keep their numbers. After them comes one for what each instruction writes to physical
/// registers, and then one for each constant.
pub struct ThreadView<'a> {
    function: &'a Function,
    is_source: IsSource,
    constants: FxHashMap<u32, gpuc_cfg::Value>,
    /// What each value is called: a constant's name if it is one.
    names: Vec<gpuc_cfg::Value>,
    /// For each block, the parameters that lanes bring values for.
    parameters: Lists<Value>,
}

impl<'a> ThreadView<'a> {
    /// The view of `function`. Vector inputs are sources of divergence, and so are the operations that `is_source`
    /// names.
    pub fn new(function: &'a Function, is_source: IsSource) -> Self {
        let names = (0..function.value_count()).map(gpuc_cfg::Value::new).collect();
        let mut view = Self {
            function,
            is_source,
            constants: FxHashMap::default(),
            names,
            parameters: thread_parameters(function),
        };
        view.names[Value::undefined(File::Vector).index()] = view.names[Value::undefined(File::Scalar).index()];
        for (value, bits) in function.instructions.items().iter().flat_map(|it| function.constants(it)) {
            view.names[value.index()] = view.intern(bits);
        }
        for &(_, argument) in
            function.thread_cfg().arguments.items().iter().chain(function.scalar_thread_arguments.items())
        {
            if let Argument::Constant(bits) = argument {
                view.intern(bits);
            }
        }
        view
    }

    fn intern(&mut self, bits: u32) -> gpuc_cfg::Value {
        let next = gpuc_cfg::Value::new(self.value_count());
        *self.constants.entry(bits).or_insert(next)
    }

    /// What the analyses call `value`.
    pub fn name(&self, value: Value) -> gpuc_cfg::Value {
        self.names[value.index()]
    }

    fn visit_instructions(&self, block: Block, visitor: &mut dyn SsaVisitor) {
        let function = self.function;
        let mut physical = FxHashMap::default();
        for (position, instruction) in function.instructions.range(block.index()).zip(function.instructions(block)) {
            let uses = function.uses(instruction).iter();
            let written = uses.clone().filter_map(|operand| physical.get(&operand.as_physical()?).copied());
            let operands: Vec<_> =
                uses.flat_map(|it| function.parts(it)).map(|&it| self.name(it)).chain(written).collect();
            if instruction.has(Properties::TERMINATOR) {
                let divergence = if function.diverges(block) { Divergence::Source } else { Divergence::Inherited };
                return visitor.terminator(Inst::new(position), &operands, divergence);
            }
            let flags = gpuc_cfg::Value::new(function.value_count() + position);
            for definition in function.definitions(instruction) {
                let mut results: Vec<_> = function.parts(definition).iter().map(|&value| self.name(value)).collect();
                if let Some(register) = definition.as_physical() {
                    results.extend(physical.values().all(|&known| known != flags).then_some(flags));
                    physical.insert(register, flags);
                }
                if !instruction.has(Properties::RECOMPUTABLE) && !results.is_empty() {
                    visitor.instruction(
                        Inst::new(position),
                        &results,
                        &operands,
                        self.divergence(instruction, definition),
                    );
                }
            }
        }
        visitor.terminator(Inst::new(function.instruction_count() + block.index()), &[], Divergence::Inherited);
    }

    fn divergence(&self, instruction: &Instruction, definition: &Operand) -> Divergence {
        let is_vector = self.function.file(definition) == Some(File::Vector);
        if instruction.has(Properties::UNIFORM_RESULT) {
            Divergence::Never
        } else if (self.is_source)(&instruction.operation)
            || is_vector && instruction.operation.opcode == Opcode::INPUTS
        {
            Divergence::Source
        } else {
            Divergence::Inherited
        }
    }

    /// Checks that no scalar is divergent where it is defined or used, and no scalar branch either.
    pub fn verify(&self) -> Result<(), Fault> {
        let function = self.function;
        let graph = function.thread_cfg().snapshot();
        let cycles = function.thread_cycles();
        let uniformity = gpuc_cfg::Uniformity::compute(&graph, self, &cycles);
        if !uniformity.is_exact() {
            // It gave up at other places than it did on the IR, so its divergence proves no fault.
            return Ok(());
        }
        let why = |cause: Option<Cause>| {
            let further =
                |cause: &Cause| if let Cause::Operand(operand) = *cause { uniformity.cause(operand) } else { None };
            std::iter::successors(cause, further).map(|cause| format!(", from {cause:?}")).collect::<String>()
        };
        let read = |value: Value, user: Block| {
            let is_wrong =
                function.class(value) == Class::Scalar && uniformity.is_divergent_use(&cycles, self.name(value), user);
            ensure(!is_wrong, || {
                format!(
                    "{value} is a scalar, but may differ between its lanes{}",
                    why(uniformity.cause(self.name(value)))
                )
            })
        };
        for &block in cycles.order() {
            for (index, instruction) in function.instructions(block).iter().enumerate() {
                let mut values = function.used_values(instruction).iter();
                locate(values.try_for_each(|&value| read(value, block)), block, Some(index))?;
            }
            let is_wrong = uniformity.is_divergent_branch(block) && !function.diverges(block);
            locate(
                ensure(!is_wrong, || {
                    format!("the lanes may disagree about a scalar branch{}", why(uniformity.branch_cause(block)))
                }),
                block,
                None,
            )?;
        }
        Ok(())
    }
}

fn thread_parameters(function: &Function) -> Lists<Value> {
    let thread = function.thread_cfg();
    let scalars = thread
        .edges()
        .flat_map(|edge| function.scalar_thread_arguments(edge).iter().map(move |it| (thread.target(edge), it.0)));
    let vectors = function.blocks().flat_map(|block| thread.parameters(block).iter().map(move |&it| (block, it)));
    let mut pairs: Vec<_> = scalars.chain(vectors).collect();
    pairs.sort_unstable();
    pairs.dedup();
    Lists::group(function.blocks().len(), pairs.iter().map(|&(block, value)| (block.index(), value)))
}

impl Ssa for ThreadView<'_> {
    fn value_count(&self) -> usize {
        self.function.value_count() + self.function.instruction_count() + self.constants.len()
    }

    fn visit_block(&self, block: Block, visitor: &mut dyn SsaVisitor) {
        let (function, thread) = (self.function, self.function.thread_cfg());
        if !function.is_thread_block(block) {
            return;
        }
        self.parameters[block.index()]
            .iter()
            .for_each(|&value| visitor.parameter(self.name(value), Divergence::Inherited));
        self.visit_instructions(block, visitor);
        for &edge in thread.outgoing(block) {
            let given: FxHashMap<_, _> =
                thread.arguments(edge).iter().chain(function.scalar_thread_arguments(edge)).copied().collect();
            let argument = |parameter| match given.get(&parameter) {
                Some(&Argument::Value(value)) => self.name(value),
                Some(Argument::Constant(bits)) => self.constants[bits],
                None => self.name(Value::undefined(File::Scalar)),
            };
            visitor
                .edge(&self.parameters[thread.target(edge).index()].iter().copied().map(argument).collect::<Vec<_>>());
        }
    }
}
