//! Memory accesses. Between barriers a thread writes only its own records, and counters whose order cannot matter.

use super::profile::Settings;
use super::values::Spread;
use super::{COUNTERS, Generator, INPUT, RECORDS};
use crate::emitter::{Emitter, GLOBAL};
use gpuc_frontend::interpreter::Launch;
use gpuc_frontend::ir::{
    Access, AddressSpace, AtomicOperation, FunctionKind, Global, IntCondition, Intrinsic, Module, Node, Opcode,
    Ordering, Scope, Type, Value,
};

/// A thread's record in global memory is its own bytes, then its hash, then a dword that others read.
pub const RECORD_SIZE: u32 = 48;
const OWN_SIZE: u32 = 32;
const HASH: u32 = 32;
const MAILBOX: u32 = 36;
/// Loops read all of the input, which is longer than an instruction's offset reaches. Other accesses read its start.
pub const WHOLE_INPUT_SIZE: u32 = 20 * 1024;
const INPUT_SIZE: u32 = 1024;
/// A private array that is too large to be indexed in registers.
pub const ARRAY_SIZE: u32 = 160;

/// Each has a counter of its own, so that they commute.
const COUNTED: [AtomicOperation; 4] =
    [AtomicOperation::Add, AtomicOperation::Xor, AtomicOperation::UMax, AtomicOperation::SMin];
pub const COUNTERS_SIZE: u32 = 8 * COUNTED.len() as u32;

/// A format of 32 bits, and the check of raw offsets.
const BUFFER_FLAGS: u64 = 0x3102_7000;

const FLAT: Type = Type::pointer(AddressSpace::Flat);
pub const LOCAL: Type = Type::pointer(AddressSpace::Local);
pub const PRIVATE: Type = Type::pointer(AddressSpace::Private);

pub struct Memory {
    /// The thread's own bytes in each address space that is used, the global ones first.
    own: Vec<Value>,
    /// The records of the workgroup's first thread, in global memory and perhaps in LDS.
    first: Vec<Value>,
    pub array: Option<Value>,
}

impl Memory {
    pub fn new(code: &mut Emitter, module: &mut Module, launch: &Launch, settings: &Settings, thread: Value) -> Self {
        let threads: u32 = launch.block.iter().product();
        let mut first = vec![code.argument(RECORDS)];
        if launch.grid[0] > 1 {
            let group = code.intrinsic(Intrinsic::WorkgroupIdX, Type::I32, &[]);
            first[0] = code.offset(first[0], group, (threads * RECORD_SIZE).into());
        }
        if code.function.kind == FunctionKind::Kernel && (settings.local_memory || settings.barriers) {
            let name = format!("{}.records", code.function.name);
            let global =
                module.globals.push(Global::new(name, AddressSpace::Local, (threads * RECORD_SIZE).into(), 16));
            first.push(code.function.global_address(LOCAL, global));
        }
        let mut own: Vec<_> = first.iter().map(|&first| code.offset(first, thread, RECORD_SIZE.into())).collect();
        if settings.private_memory {
            own.push(alloca(code, OWN_SIZE));
        }
        let has_array = settings.array_loops && settings.private_memory;
        let array = has_array.then(|| alloca(code, ARRAY_SIZE));
        if let Some(array) = array {
            let operands = [array, code.argument(INPUT), code.constant(Type::I32, ARRAY_SIZE.into())];
            code.emit_with(Opcode::MemCopy, Type::VOID, Access::aligned(16).to_immediate(), &operands);
        }
        Self { own, first, array }
    }
}

impl Generator<'_> {
    /// Defines the thread's own bytes, and brings random values of both spreads into scope.
    pub(super) fn start_memory(&mut self) {
        for index in 1..self.memory.own.len() {
            let length = self.code.constant(Type::I32, OWN_SIZE.into());
            let operands = [self.memory.own[index], self.memory.own[0], length];
            self.code.emit_with(Opcode::MemCopy, Type::VOID, Access::aligned(16).to_immediate(), &operands);
        }
        if self.code.function.kind == FunctionKind::Kernel && self.random.bool() {
            self.code.function.arguments[INPUT].no_alias = true;
            self.code.function.arguments[INPUT].read_only = true;
        }
        let uniform = self.load_input(Type::I32, Spread::Uniform);
        self.define(uniform, Spread::Uniform);
        let divergent = self.code.load(Type::I32, self.memory.own[0], 16);
        self.define(divergent, Spread::Divergent);
    }

    /// The thread's own bytes in some address space, and how many they are.
    pub(super) fn own_bytes(&mut self) -> (Value, u32) {
        (self.memory.own[self.random.usize(..self.memory.own.len())], OWN_SIZE)
    }

    pub(super) fn observe_array(&mut self) {
        let Some(array) = self.memory.array else { return };
        for bytes in [0, 4, 8, 12, ARRAY_SIZE - 4] {
            let element = self.at(array, bytes);
            self.observe(element);
        }
    }

    pub(super) fn pointer_type(&mut self) -> Type {
        let own = self.memory.own[self.random.usize(..self.memory.own.len())];
        if self.chance(30) { FLAT } else { self.code.ty(own) }
    }

    /// Every pointer in scope points to the first or second half of the thread's own bytes in some address space.
    pub(super) fn own_pointer(&mut self, ty: Type) -> Value {
        let mut choices = self.memory.own.clone();
        choices.retain(|&own| ty == FLAT || self.code.ty(own) == ty);
        let mut pointer = self.pick(&choices);
        if self.random.bool() {
            pointer = self.at(pointer, OWN_SIZE / 2);
        }
        if ty != FLAT {
            return pointer;
        }
        let flat = self.code.emit(Opcode::AddressSpaceCast, FLAT, &[pointer]);
        if self.chance(40) { self.realigned(flat) } else { flat }
    }

    /// Moves a flat pointer that is aligned to 16 bytes a little, even to below its object, and rounds it back.
    fn realigned(&mut self, pointer: Value) -> Value {
        const MASK: u64 = !15;
        let spread = self.spread();
        let value = self.operand(Type::I64, spread);
        let mut distance = self.code.apply_constant(Opcode::And, value, !MASK);
        let rounds_up = self.random.bool();
        if rounds_up {
            let zero = self.code.constant(Type::I64, 0);
            distance = self.code.apply(Opcode::Sub, &[zero, distance]);
        }
        let mut moved = self.code.offset(pointer, distance, 1);
        if rounds_up {
            moved = self.at(moved, 15);
        }
        let mask = self.code.constant(Type::I64, MASK);
        if self.random.bool() {
            return self.code.apply(Opcode::PtrMask, &[moved, mask]);
        }
        let bits = self.code.emit(Opcode::PtrToInt, Type::I64, &[moved]);
        if self.random.bool() {
            let rounded = self.code.apply(Opcode::And, &[bits, mask]);
            return self.code.emit(Opcode::IntToPtr, FLAT, &[rounded]);
        }
        let excess = self.code.apply_constant(Opcode::And, bits, !MASK);
        let back = self.code.apply_constant(Opcode::Mul, excess, u64::MAX);
        self.code.offset(moved, back, 1)
    }

    pub(super) fn at(&mut self, pointer: Value, bytes: u32) -> Value {
        let index = self.code.constant(Type::I32, bytes.into());
        self.code.offset(pointer, index, 1)
    }

    /// An address of `size` bytes among the `room` from a pointer, made of a variable and a constant part.
    fn address(&mut self, mut pointer: Value, room: u32, size: u32, spread: Spread) -> (Value, u32) {
        let natural = size.next_power_of_two().min(16);
        let alignment = if self.chance(80) { natural } else { 1 << self.random.u32(..=natural.ilog2()) };
        let mut steps = (room - size) / alignment;
        if steps > 0 && self.chance(60) {
            let mask = (1 << self.random.u32(1..=(steps + 1).ilog2())) - 1;
            let ty = if self.chance(20) { Type::I64 } else { Type::I32 };
            let value = self.value(ty, spread);
            let index = self.code.apply_constant(Opcode::And, value, mask.into());
            pointer = self.code.offset(pointer, index, alignment.into());
            steps -= mask;
        }
        let bytes = alignment * self.random.u32(..=steps);
        (if bytes == 0 { pointer } else { self.at(pointer, bytes) }, alignment)
    }

    fn own_address(&mut self, ty: Type, size: u32, spread: Spread) -> (Value, u32) {
        let mut pointer = self.value(ty, Spread::Divergent);
        if self.chance(30) {
            let (condition, other) = (self.condition(spread), self.own_pointer(ty));
            pointer = self.code.select(condition, pointer, other);
            self.define(pointer, Spread::Divergent);
        }
        self.address(pointer, OWN_SIZE / 2, size, spread)
    }

    fn load(&mut self, ty: Type, (address, alignment): (Value, u32)) -> Value {
        let value = self.code.load(ty, address, alignment);
        if ty.is_float() { self.without_nan(value) } else { value }
    }

    pub(super) fn load_input(&mut self, ty: Type, spread: Spread) -> Value {
        let address = self.address(self.code.argument(INPUT), INPUT_SIZE, ty.bits() / 8, spread);
        self.load(ty, address)
    }

    /// A uniform load that would be out of bounds.
    pub(super) fn load_wild(&mut self) {
        let address = self.at(self.code.argument(INPUT), 1 << 19);
        let value = self.code.load(Type::I32, address, 4);
        self.observe(value);
    }

    pub(super) fn store_hash(&mut self) {
        let address = self.at(self.memory.own[0], HASH);
        self.code.store(address, self.hash, 4);
    }

    pub(super) fn access_memory(&mut self, spread: Spread) {
        let ty = Some(self.any_type()).filter(|ty| ty.element_bits().is_multiple_of(8)).unwrap_or(Type::I32);
        let (pointer_type, size) = (self.pointer_type(), ty.bits() / 8);
        let (value, spread) = match self.random.u8(..12) {
            0..4 => (self.load_input(ty, spread), spread),
            4..6 => {
                let address = self.own_address(pointer_type, size, spread);
                (self.load(ty, address), Spread::Divergent)
            }
            6 if self.random.bool() => (self.load_buffer(spread), spread),
            6 => return self.update_counter(spread),
            7 => (self.own_atomic(spread), Spread::Divergent),
            _ => {
                let (address, alignment) = self.own_address(pointer_type, size, spread);
                let value = self.operand(ty, spread);
                let value = if ty.is_float() { self.without_nan(value) } else { value };
                return self.code.store(address, value, alignment);
            }
        };
        self.define(value, spread);
        if self.random.bool() {
            self.observe(value);
        }
    }

    pub(super) fn buffer_resource(&mut self, base: Value, bytes: u64) -> Value {
        let fields = [(Type::I16, 0), (Type::I64, bytes), (Type::I32, BUFFER_FLAGS)];
        let [stride, size, flags] = fields.map(|(ty, bits)| self.code.constant(ty, bits));
        let ty = Type::pointer(AddressSpace::BufferResource);
        self.code.intrinsic(Intrinsic::MakeBufferResource, ty, &[base, stride, size, flags])
    }

    /// The resource may differ between threads, and the offset may be beyond its end.
    fn load_buffer(&mut self, spread: Spread) -> Value {
        let base_spread = if self.chance(30) { spread } else { Spread::Uniform };
        let (base, _) = self.address(self.code.argument(INPUT), INPUT_SIZE / 2, 16, base_spread);
        let resource = self.buffer_resource(base, 64);
        let value = self.value(Type::I32, spread);
        let masked = self.code.apply_constant(Opcode::And, value, 60);
        let offset = self.code.apply_constant(Opcode::Add, masked, 4 * self.random.u64(..8));
        let (no_index, zero) = (self.code.function.undefined(Type::I32), self.code.constant(Type::I32, 0));
        let (opcode, access) = (Opcode::Intrinsic(Intrinsic::BufferLoad), Access::aligned(1).to_immediate());
        self.code.emit_with(opcode, Type::I32, access, &[resource, no_index, offset, zero, zero])
    }

    fn update_counter(&mut self, spread: Spread) {
        let counter = self.random.usize(..COUNTED.len());
        let ty = if counter < 2 { Type::I32 } else { Type::I64 };
        let (address, value) = (self.at(self.code.argument(COUNTERS), 8 * counter as u32), self.operand(ty, spread));
        let access = Access { operation: COUNTED[counter], ..atomic(ty) };
        self.code.emit_with(Opcode::AtomicRmw, ty, access.to_immediate(), &[address, value]);
    }

    fn own_atomic(&mut self, spread: Spread) -> Value {
        use AtomicOperation::*;
        let ty = self.pick(&[Type::I32, Type::I32, Type::I64]);
        let space = if self.memory.first.len() > 1 && self.random.bool() { LOCAL } else { GLOBAL };
        let (address, value) = (self.value(space, Spread::Divergent), self.operand(ty, spread));
        if self.chance(25) {
            let (old, is_right) = (self.code.load(ty, address, 8), self.condition(spread));
            let expected = self.code.select(is_right, old, value);
            return self.code.emit_with(Opcode::CmpXchg, ty, atomic(ty).to_immediate(), &[address, expected, value]);
        }
        let operation = self.pick(&[Xchg, Add, Sub, And, Nand, Or, Xor, SMax, UMin, IncWrap, DecWrap]);
        self.code.emit_with(Opcode::AtomicRmw, ty, Access { operation, ..atomic(ty) }.to_immediate(), &[address, value])
    }

    /// Each thread posts its hash, and reads that of a neighbour or of one thread that all read.
    pub(super) fn exchange(&mut self) {
        let space = self.random.usize(..self.memory.first.len());
        let mailbox = self.at(self.memory.own[space], MAILBOX);
        self.code.store(mailbox, self.hash, 4);
        self.barrier();
        let (threads, distance) = (self.threads(), self.random.u32(..self.threads()));
        let spread = self.spread();
        let sender = if spread == Spread::Uniform {
            self.code.constant(Type::I32, distance.into())
        } else {
            let ahead = self.code.apply_constant(Opcode::Add, self.thread, distance.into());
            let wrapped = self.code.apply_constant(Opcode::Sub, ahead, threads.into());
            let fits = self.code.compare_constant(IntCondition::Ult, ahead, threads.into());
            self.code.select(fits, ahead, wrapped)
        };
        let record = self.code.offset(self.memory.first[space], sender, RECORD_SIZE.into());
        let mailbox = self.at(record, MAILBOX);
        let value = self.code.load(Type::I32, mailbox, 4);
        self.barrier();
        self.define(value, spread);
        self.observe(value);
    }

    fn barrier(&mut self) {
        let fence = |ordering| Access { ordering, scope: Scope::Workgroup, ..Access::aligned(1) }.to_immediate();
        self.code.emit_with(Opcode::Fence, Type::VOID, fence(Ordering::Release), &[]);
        self.code.intrinsic(Intrinsic::Barrier, Type::VOID, &[]);
        self.code.emit_with(Opcode::Fence, Type::VOID, fence(Ordering::Acquire), &[]);
    }
}

fn alloca(code: &mut Emitter, size: u32) -> Value {
    code.function.append(code.block, Node::alloca(size, 16), &[])
}

fn atomic(ty: Type) -> Access {
    Access { ordering: Ordering::Monotonic, scope: Scope::Agent, ..Access::aligned(ty.bits() / 8) }
}
