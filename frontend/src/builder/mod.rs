//! Builds a function through calls, with no text.

pub(crate) mod idioms;

pub use gpuc_cfg::Variable;
pub use idioms::Dimension;

use crate::ir::{
    Access, Argument, Attributes, Block, FloatCondition, Function, FunctionId, FunctionKind, GlobalId, IntCondition,
    Module, Node, Opcode, Type, Value, implied,
};
use crate::{Diagnostic, Position, analysis, verify_function};
use cranelift_entity::PrimaryMap;
use gpuc_cfg::Variables;
use idioms::Idiom;

/// Appends instructions to one block after another. Result types are inferred, and mistakes are reported by
/// [`finish`](Self::finish). A [`Variable`] may be assigned many times, and becomes block parameters.
///
/// ```
/// use gpuc_frontend::ir::{AddressSpace, IntCondition, Module, Opcode, Type};
/// use gpuc_frontend::{Builder, Dimension};
///
/// // Thread i stores the sum of 1 to i.
/// let mut module = Module::default();
/// let mut builder = Builder::kernel(&mut module, "triangle", &[Type::pointer(AddressSpace::Global)]);
/// let [test, body, done] = [(); 3].map(|()| builder.add_block(&[]));
/// let (rest, sum) = (builder.variable(Type::I32), builder.variable(Type::I32));
/// let (id, zero, one) = (builder.global_id(Dimension::X), builder.int(Type::I32, 0), builder.int(Type::I32, 1));
/// builder.assign(rest, id);
/// builder.assign(sum, zero);
/// builder.jump(test, &[]);
///
/// builder.switch_to(test);
/// let (left, so_far) = (builder.read(rest), builder.read(sum));
/// let goes_on = builder.compare(IntCondition::Ne, left, zero);
/// builder.branch(goes_on, (body, &[]), (done, &[]));
///
/// builder.switch_to(body);
/// let (more, less) = (builder.apply(Opcode::Add, &[so_far, left]), builder.apply(Opcode::Sub, &[left, one]));
/// builder.assign(sum, more);
/// builder.assign(rest, less);
/// builder.jump(test, &[]);
///
/// builder.switch_to(done);
/// let address = builder.offset(builder.argument(0), id, 4);
/// builder.store(address, so_far);
/// builder.ret(None);
/// let kernel = builder.finish()?;
/// assert_eq!(module.functions[kernel].parameters(test).len(), 2);
/// # Ok::<(), gpuc_frontend::Diagnostic>(())
/// ```
pub struct Builder<'a> {
    module: &'a mut Module,
    function: Function,
    block: Block,
    variables: Variables,
    variable_types: PrimaryMap<Variable, Type>,
    first_mistake: Option<Diagnostic>,
}

/// A block, and the arguments for its parameters.
type Destination<'a> = (Block, &'a [Value]);

/// The function and its blocks.
impl<'a> Builder<'a> {
    /// Starts in the entry block.
    pub fn kernel(module: &'a mut Module, name: &str, arguments: &[Type]) -> Self {
        Self::new(module, Function::new(name, FunctionKind::Kernel), arguments)
    }

    /// Starts a function that kernels can call.
    pub fn subroutine(module: &'a mut Module, name: &str, arguments: &[Type], result: Type) -> Self {
        let mut builder = Self::new(module, Function::new(name, FunctionKind::Subroutine), arguments);
        builder.function.result = result;
        builder
    }

    fn new(module: &'a mut Module, mut function: Function, arguments: &[Type]) -> Self {
        let block = function.add_block();
        for &ty in arguments {
            function.arguments.push(Argument::new(ty));
            function.add_parameter(block, ty);
        }
        Self {
            module,
            function,
            block,
            variables: Variables::default(),
            variable_types: PrimaryMap::new(),
            first_mistake: None,
        }
    }

    pub fn attributes(&mut self) -> &mut Attributes {
        &mut self.function.attributes
    }

    /// For what has no method here, such as names, flags and the promises of arguments.
    pub fn function(&mut self) -> &mut Function {
        &mut self.function
    }

    pub fn argument(&self, index: usize) -> Value {
        self.parameters(self.function.entry())[index]
    }

    pub fn add_block(&mut self, parameters: &[Type]) -> Block {
        let block = self.function.add_block();
        for &ty in parameters {
            self.function.add_parameter(block, ty);
        }
        block
    }

    pub fn parameters(&self, block: Block) -> &[Value] {
        self.function.parameters(block)
    }

    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    /// Verifies the function, and adds it to the module.
    pub fn finish(mut self) -> Result<FunctionId, Diagnostic> {
        self.first_mistake.map_or(Ok(()), Err)?;
        // Variables are resolved on the graph, which must be sound for that.
        verify_function(self.module, &self.function)?;
        if !self.variable_types.is_empty() {
            analysis::resolve_variables(&mut self.function, self.variables, &|variable| self.variable_types[variable]);
            verify_function(self.module, &self.function)?;
        }
        Ok(self.module.functions.push(self.function))
    }

    fn mistake(&mut self, problem: String) {
        let message = format!("{problem}, in `@{}`", self.function.name);
        self.first_mistake.get_or_insert(Diagnostic::new(Position::UNKNOWN, message));
    }
}

/// Constants and variables.
impl Builder<'_> {
    /// For a vector, the same in each element, as with `float`. An integer of over 64 bits is zero-extended.
    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.function.constant(ty, number as u64)
    }

    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.function.constant(ty, crate::text::narrow(number, ty.element()))
    }

    pub fn address_of(&mut self, global: GlobalId) -> Value {
        self.function.global_address(Type::pointer(self.module.globals[global].space), global)
    }

    /// It is undefined until it is assigned.
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.variable_types.push(ty)
    }

    pub fn assign(&mut self, variable: Variable, value: Value) {
        if self.function[value].ty != self.variable_types[variable] {
            self.mistake(format!("{variable} is assigned a value of another type"));
        }
        self.variables.assign(variable, self.block, value);
    }

    pub fn read(&mut self, variable: Variable) -> Value {
        let placeholder = Node::new(Opcode::Undefined, self.variable_types[variable]);
        self.variables.read(variable, self.block, || self.function.create(placeholder, &[]))
    }
}

/// Instructions.
impl Builder<'_> {
    /// Any instruction at all. The other methods are short ways to call it.
    pub fn append(&mut self, node: Node, operands: &[Value]) -> Value {
        self.function.append(self.block, node, operands)
    }

    /// An operation with no immediate, whose operands decide the type of its result.
    pub fn apply(&mut self, opcode: Opcode, operands: &[Value]) -> Value {
        self.infer(opcode, 0, operands)
    }

    fn infer(&mut self, opcode: Opcode, immediate: u64, operands: &[Value]) -> Value {
        let ty = implied::result(self.module, &self.function, (opcode, immediate), operands).unwrap_or_else(|| {
            self.mistake(format!("the operands of `{}` do not decide the type of its result", opcode.name()));
            Type::I32
        });
        self.append(Node::new(opcode, ty).with_immediate(immediate), operands)
    }

    pub fn convert(&mut self, opcode: Opcode, value: Value, to: Type) -> Value {
        self.append(Node::new(opcode, to), &[value])
    }

    pub fn compare(&mut self, condition: IntCondition, left: Value, right: Value) -> Value {
        self.infer(Opcode::ICmp, condition as u64, &[left, right])
    }

    pub fn compare_floats(&mut self, condition: FloatCondition, left: Value, right: Value) -> Value {
        self.infer(Opcode::FCmp, condition as u64, &[left, right])
    }

    /// `pointer + index * stride`, in bytes, with a signed index.
    pub fn offset(&mut self, pointer: Value, index: Value, stride: u64) -> Value {
        self.infer(Opcode::Offset, stride, &[pointer, index])
    }

    /// From an address that is aligned as the type asks, as with `store`.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        let access = Access::aligned(implied::alignment(self.module, ty, None, Opcode::Load));
        self.append(Node::new(Opcode::Load, ty).with_immediate(access.to_immediate()), &[address])
    }

    pub fn store(&mut self, address: Value, value: Value) {
        let access = Access::aligned(implied::alignment(self.module, self.function[value].ty, None, Opcode::Store));
        self.infer(Opcode::Store, access.to_immediate(), &[address, value]);
    }

    pub fn call(&mut self, callee: FunctionId, arguments: &[Value]) -> Value {
        self.infer(Opcode::Call, callee.as_u32().into(), arguments)
    }

    /// The thread's index in the whole grid.
    pub fn global_id(&mut self, dimension: Dimension) -> Value {
        Idiom::GlobalId(dimension).append(&mut self.function, self.block, Position::UNKNOWN)
    }

    /// Waits for the workgroup, and orders its memory accesses.
    pub fn barrier(&mut self) {
        Idiom::Barrier.append(&mut self.function, self.block, Position::UNKNOWN);
    }
}

/// Terminators.
impl Builder<'_> {
    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        self.terminate(Opcode::Jump, &[], [(target, arguments)]);
    }

    pub fn branch(&mut self, condition: Value, if_true: Destination<'_>, if_false: Destination<'_>) {
        self.terminate(Opcode::Branch, &[condition], [if_true, if_false]);
    }

    pub fn switch(&mut self, value: Value, default: Destination<'_>, cases: &[(i64, Destination<'_>)]) {
        let ty = self.function[value].ty;
        let operands: Vec<_> =
            [value].into_iter().chain(cases.iter().map(|&(number, _)| self.int(ty, number))).collect();
        self.terminate(Opcode::Switch, &operands, [default].into_iter().chain(cases.iter().map(|&(_, to)| to)));
    }

    pub fn ret(&mut self, result: Option<Value>) {
        self.terminate(Opcode::Return, result.as_slice(), []);
    }

    fn terminate<'b>(&mut self, opcode: Opcode, operands: &[Value], edges: impl IntoIterator<Item = Destination<'b>>) {
        self.append(Node::new(opcode, Type::VOID), operands);
        for (target, arguments) in edges {
            self.function.add_edge(self.block, target, arguments);
        }
    }
}
