//! Kernels that apply one operation to every pair of rows of its operands' tables.
//!
//! The first operand's row is an id in x and the second's an id in y. An operand is uniform when that is the
//! workgroup's id, and divergent when it is the thread's. Further operands get rows that are mixed from the two.

use super::{Tolerance, Trial, edges};
use crate::harness::Target;
use gpuc_frontend::interpreter::{Argument, Launch};
use gpuc_frontend::ir::{Aggregate, Denormals, Flags, FunctionKind, Intrinsic, Module, Node, Opcode, Type, Value};
use gpuc_generator::{Case, Emitter, GLOBAL};
use gpuc_isa_amdgpu::Features;

#[derive(Clone)]
pub enum Operand {
    /// The bits of scalars. The elements of a vector come from different rows.
    Table(Type, Vec<u128>),
    Immediate(Type, u64),
}

impl Operand {
    pub fn edges(ty: Type) -> Self {
        Self::Table(ty, edges::edge_values(ty))
    }

    pub fn edges_without(ty: Type, is_bad: impl Fn(u128) -> bool) -> Self {
        Self::Table(ty, edges::edge_values(ty).into_iter().filter(|&bits| !is_bad(bits)).collect())
    }

    pub fn integers(ty: Type, values: &[i64]) -> Self {
        Self::Table(ty, values.iter().map(|&value| value as u128 & u128::MAX >> (128 - ty.element_bits())).collect())
    }

    pub fn floats(ty: Type, values: &[f64]) -> Self {
        Self::Table(ty, values.iter().map(|&value| edges::encode(ty, value)).collect())
    }

    fn ty(&self) -> Type {
        let (Self::Table(ty, _) | Self::Immediate(ty, _)) = self;
        *ty
    }

    fn rows(&self) -> u32 {
        if let Self::Table(_, rows) = self { rows.len() as u32 } else { 1 }
    }
}

/// Where an operand's row comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Row {
    Divergent,
    Uniform,
    /// The operation is repeated with each row as a constant.
    Constant,
}

#[derive(Clone)]
pub struct Operation {
    pub node: Node,
    /// The second field, if the result is a pair.
    pub second_result: Option<Type>,
    pub operands: Vec<Operand>,
    pub tolerance: Option<Tolerance>,
    pub denormals: Denormals,
}

impl Operation {
    pub fn new(opcode: Opcode, result: Type, operands: &[Operand]) -> Self {
        let node = Node::new(opcode, result);
        Self { node, second_result: None, operands: operands.to_vec(), tolerance: None, denormals: Denormals::Keep }
    }

    /// With `count` operands of the result's type.
    pub fn on_edges(opcode: Opcode, ty: Type, count: usize) -> Self {
        Self::new(opcode, ty, &vec![Operand::edges(ty); count])
    }

    pub fn with_immediate(self, immediate: u64) -> Self {
        Self { node: self.node.with_immediate(immediate), ..self }
    }

    pub fn with_flags(self, flags: Flags) -> Self {
        Self { node: self.node.with_flags(flags), ..self }
    }

    pub fn within(self, tolerance: Tolerance) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Wave size matters little to arithmetic, so RDNA takes every other mix of rows at each size.
    pub fn trials(&self, target: Target) -> Vec<Trial> {
        use Row::*;
        let mixes: &[[Row; 2]] = match self.operands.get(1) {
            Some(Operand::Table(ty, _)) if ty.element_bits() <= 64 && ty.length() <= 2 => &[
                [Divergent, Divergent],
                [Uniform, Divergent],
                [Uniform, Uniform],
                [Divergent, Uniform],
                [Divergent, Constant],
                [Uniform, Constant],
            ],
            _ => &[[Divergent, Divergent], [Uniform, Uniform]],
        };
        let is_wanted =
            |index: usize| !target.has(Features::WAVE32) || index.is_multiple_of(2) == (target.wave_size == 32);
        mixes
            .iter()
            .enumerate()
            .filter(|&(index, _)| is_wanted(index))
            .map(|(_, &rows)| self.trial(rows, target))
            .collect()
    }

    fn trial(&self, rows: [Row; 2], target: Target) -> Trial {
        let mut module = Module::default();
        let mut node = self.node;
        if let Some(second) = self.second_result {
            node.ty = module.aggregates.intern(Aggregate::Struct { fields: vec![node.ty, second], packed: false });
        }
        let counts = [0, 1].map(|index| self.operands.get(index).map_or(1, Operand::rows));
        let size = module.aggregates.size(node.ty);
        let mut code = Emitter::new("k".into(), FunctionKind::Kernel, &[GLOBAL, GLOBAL]);
        code.function.arguments.iter_mut().for_each(|argument| argument.no_alias = true);
        let attributes = &mut code.function.attributes;
        (attributes.f32_denormals, attributes.other_denormals) = (self.denormals, self.denormals);

        let mut tables = Tables::default();
        let x = id(&mut code, rows[0], [Intrinsic::WorkitemIdX, Intrinsic::WorkgroupIdX]);
        let ys = match rows[1] {
            Row::Constant => (0..counts[1]).map(|row| code.constant(Type::I32, row.into())).collect(),
            row => vec![id(&mut code, row, [Intrinsic::WorkitemIdY, Intrinsic::WorkgroupIdY])],
        };
        for y in ys {
            let operand = |(index, operand): (usize, &Operand)| tables.operand(&mut code, operand, index, [x, y]);
            let operands: Vec<_> = self.operands.iter().enumerate().map(operand).collect();
            let result = code.function.append(code.block, node, &operands);
            let line = code.offset(code.argument(0), y, size * u64::from(counts[0]));
            let address = code.offset(line, x, size);
            code.store(address, result, module.aggregates.alignment(node.ty).min(16));
        }
        code.terminate(Opcode::Return, &[], &[]);
        module.functions.push(code.function);

        let extent = |row| [0, 1, 2].map(|axis| if rows.get(axis) == Some(&row) { counts[axis] } else { 1 });
        let output = vec![0; size as usize * (counts[0] * counts[1]) as usize];
        let arguments = vec![Argument::Buffer(output), Argument::Buffer(tables.bytes)];
        let mut launch = Launch::new(extent(Row::Uniform), extent(Row::Divergent), arguments);
        launch.wave_size = target.wave_size;
        let tolerance = self.tolerance.map(|tolerance| (node.ty, tolerance));
        Trial { name: format!("{}, {rows:?}", self.name()), case: Case { module, launch }, tolerance }
    }

    fn name(&self) -> String {
        let Node { opcode, flags, ty, immediate, .. } = self.node;
        let types: Vec<_> = self.operands.iter().map(Operand::ty).collect();
        format!("{}.{immediate} {types:?} to {ty:?}, flags {:#x}, {:?}", opcode.name(), flags.bits(), self.denormals)
    }
}

pub fn trials(operations: impl IntoIterator<Item = Operation>, target: Target) -> Vec<Trial> {
    operations.into_iter().flat_map(|operation| operation.trials(target)).collect()
}

fn id(code: &mut Emitter, row: Row, [of_thread, of_workgroup]: [Intrinsic; 2]) -> Value {
    code.intrinsic(if row == Row::Divergent { of_thread } else { of_workgroup }, Type::I32, &[])
}

/// The input buffer.
#[derive(Default)]
struct Tables {
    bytes: Vec<u8>,
}

impl Tables {
    fn operand(&mut self, code: &mut Emitter, operand: &Operand, index: usize, [x, y]: [Value; 2]) -> Value {
        let (ty, rows) = match operand {
            Operand::Immediate(ty, bits) => return code.constant(*ty, *bits),
            Operand::Table(ty, rows) => (*ty, rows),
        };
        let row = match (index, code.function.constant_bits(y)) {
            (0, _) => x,
            (1, Some(row)) => return code.constant(ty, rows[row as usize] as u64),
            (1, None) => y,
            _ => {
                let scaled = code.apply_constant(Opcode::Mul, y, 2 * index as u64 + 1);
                let sum = code.apply(Opcode::Add, &[x, scaled]);
                code.apply_constant(Opcode::And, sum, 15)
            }
        };
        self.load(code, ty, rows, row)
    }

    /// An integer is cut from whole dwords, so that there is rubbish above it in its register.
    fn load(&mut self, code: &mut Emitter, ty: Type, rows: &[u128], row: Value) -> Value {
        let width = ty.element_bits();
        let stored = if ty.is_int() { ty.with_element(Type::int(width.next_multiple_of(32))) } else { ty };
        let stride = (stored.bits() as usize / 8).next_multiple_of(4);
        let start = code.constant(Type::I32, self.bytes.len() as u64);
        let rubbish = (u128::MAX / 7).checked_shl(width).unwrap_or(0);
        for row in 0..rows.len().max(16) {
            let end = self.bytes.len() + stride;
            for element in 0..ty.length() as usize {
                let bits = rows[(row + 7 * element) % rows.len()] | rubbish;
                self.bytes.extend(&bits.to_le_bytes()[..stored.element_bits() as usize / 8]);
            }
            self.bytes.resize(end, 0);
        }
        let table = code.offset(code.argument(1), start, 1);
        let address = code.offset(table, row, stride as u64);
        let value = code.load(stored, address, 4);
        code.resize(value, ty, Opcode::ZExt)
    }
}
