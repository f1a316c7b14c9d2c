//! What most kernels need and takes several instructions. The builder and the `.ir` language both offer it.

use crate::Position;
use crate::ir::{Access, AddressSpace, Block, Function, Intrinsic, Node, Opcode, Ordering, Scope, Type, Value};

/// An axis of the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    X,
    Y,
    Z,
}

#[derive(Clone, Copy)]
pub(crate) enum Idiom {
    /// The thread's index in the whole grid.
    GlobalId(Dimension),
    WorkgroupSize(Dimension),
    WorkgroupCount(Dimension),
    /// A workgroup barrier, across which memory accesses are ordered.
    Barrier,
}

/// Where the hidden arguments of code object versions 5 and 6 have the three sizes. The three counts come first.
const WORKGROUP_SIZES_OFFSET: u64 = 12;

impl Idiom {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        let (stem, dimension) = match name.rsplit_once('.') {
            Some((stem, "x")) => (stem, Dimension::X),
            Some((stem, "y")) => (stem, Dimension::Y),
            Some((stem, "z")) => (stem, Dimension::Z),
            _ => return (name == "barrier").then_some(Self::Barrier),
        };
        match stem {
            "global.id" => Some(Self::GlobalId(dimension)),
            "workgroup.size" => Some(Self::WorkgroupSize(dimension)),
            "workgroup.count" => Some(Self::WorkgroupCount(dimension)),
            _ => None,
        }
    }

    /// Gives the last of the instructions.
    pub(crate) fn append(self, function: &mut Function, block: Block, position: Position) -> Value {
        let mut end = End { function, block, position };
        match self {
            Self::GlobalId(dimension) => end.global_id(dimension),
            Self::WorkgroupSize(dimension) => end.workgroup_size(dimension),
            Self::WorkgroupCount(dimension) => end.hidden_argument(Type::I32, 4 * dimension as u64),
            Self::Barrier => {
                end.fence(Ordering::Release);
                end.intrinsic(Intrinsic::Barrier, Type::VOID);
                end.fence(Ordering::Acquire)
            }
        }
    }
}

/// The end of a block.
struct End<'a> {
    function: &'a mut Function,
    block: Block,
    position: Position,
}

impl End<'_> {
    fn append(&mut self, opcode: Opcode, ty: Type, immediate: u64, operands: &[Value]) -> Value {
        self.function.append(self.block, Node::new(opcode, ty).with_immediate(immediate).at(self.position), operands)
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type) -> Value {
        self.append(Opcode::Intrinsic(intrinsic), ty, 0, &[])
    }

    fn fence(&mut self, ordering: Ordering) -> Value {
        let access = Access { ordering, scope: Scope::Workgroup, ..Access::aligned(1) };
        self.append(Opcode::Fence, Type::VOID, access.to_immediate(), &[])
    }

    fn hidden_argument(&mut self, ty: Type, offset: u64) -> Value {
        let pointer = Type::pointer(AddressSpace::Constant);
        let operands = [self.intrinsic(Intrinsic::ImplicitargPtr, pointer), self.function.constant(Type::I64, offset)];
        let address = self.append(Opcode::Offset, pointer, 1, &operands);
        let access = Access { invariant: true, ..Access::aligned(ty.bits() / 8) };
        self.append(Opcode::Load, ty, access.to_immediate(), &[address])
    }

    fn workgroup_size(&mut self, dimension: Dimension) -> Value {
        let size = match self.function.attributes.required_workgroup_size {
            Some(sides) => self.function.constant(Type::I16, sides[dimension as usize].into()),
            None => self.hidden_argument(Type::I16, WORKGROUP_SIZES_OFFSET + 2 * dimension as u64),
        };
        self.append(Opcode::ZExt, Type::I32, 0, &[size])
    }

    fn global_id(&mut self, dimension: Dimension) -> Value {
        use Intrinsic::*;
        let group = self.intrinsic([WorkgroupIdX, WorkgroupIdY, WorkgroupIdZ][dimension as usize], Type::I32);
        let size = self.workgroup_size(dimension);
        let first = self.append(Opcode::Mul, Type::I32, 0, &[group, size]);
        let within = self.intrinsic([WorkitemIdX, WorkitemIdY, WorkitemIdZ][dimension as usize], Type::I32);
        self.append(Opcode::Add, Type::I32, 0, &[first, within])
    }
}
