//! The operations on memory, for one thread.

use super::arithmetic::{self, Mode};
use super::layout::{self, PRIVATE_APERTURE};
use super::memory::{Memory, Pointer, Purpose};
use super::wave::Frame;
use super::word::{self, Word};
use super::{Bytes, ErrorKind};
use crate::ir::{
    Access, AddressSpace, Aggregates, Argument, AtomicOperation, Intrinsic, Narrowing, Opcode, Type, Value,
};

const MOST_PRIVATE: u64 = 1 << 24;

pub struct Accessor<'a> {
    pub aggregates: &'a Aggregates,
    pub memory: &'a mut Memory,
    /// Bytes on their way to or from memory.
    pub image: &'a mut Bytes,
    pub frame: &'a Frame<'a>,
    pub lane: usize,
    pub thread: usize,
    pub mode: Mode,
}

/// Where an access goes.
#[derive(Clone, Copy)]
struct Place {
    pointer: Pointer,
    /// The bytes from here to the end of a buffer resource. Beyond it loads give 0 and stores are dropped.
    room: u64,
}

impl Place {
    /// The range of a resource is checked for each dword.
    fn bytes_inside(self, size: usize) -> usize {
        if self.room >= size as u64 { size } else { self.room as usize & !3 }
    }
}

impl Accessor<'_> {
    pub fn run(&mut self, instruction: Value, result: &mut Vec<Word>) -> Result<(), ErrorKind> {
        use Intrinsic::{BufferAtomic, BufferCmpXchg, BufferLoad, BufferStore};
        let function = self.frame.program.function;
        let (node, operands) = (&function[instruction], function.operands(instruction));
        if let Opcode::Intrinsic(intrinsic @ (Intrinsic::DsAppend | Intrinsic::DsConsume)) = node.opcode {
            return self.count_threads(instruction, intrinsic, result);
        }
        if let Opcode::Intrinsic(intrinsic) = node.opcode {
            match intrinsic {
                Intrinsic::DsReadTr16 => return self.read_column(operands[0], 16, node.ty, result),
                Intrinsic::DsReadTr8 => return self.read_column(operands[0], 8, node.ty, result),
                Intrinsic::DsReadTr6 => return self.read_column(operands[0], 6, node.ty, result),
                Intrinsic::DsReadTr4 => return self.read_column(operands[0], 4, node.ty, result),
                Intrinsic::GlobalLoadTr16 => return self.load_column(operands[0], 16, node.ty, result),
                Intrinsic::GlobalLoadTr8 => return self.load_column(operands[0], 8, node.ty, result),
                // The same bits of a resource name other formats on other processors.
                _ if intrinsic.is_formatted() => return Err(ErrorKind::Unsupported("a formatted buffer access")),
                _ if let Some(lds) = intrinsic.lds_operand() => return self.load_to_lds(operands, lds),
                _ => {}
            }
        }
        let stack = &mut self.memory.private[self.thread];
        match node.opcode {
            Opcode::StackSave => {
                result.push(Word::new(stack.bits.len() as u64));
                return Ok(());
            }
            Opcode::StackRestore => {
                let end = self.frame.scalar(operands[0], self.lane).used_as("the end of the stack")? as usize;
                stack.resize(end.min(stack.bits.len()));
                return Ok(());
            }
            _ => {}
        }
        let access = node.access();
        let (place, data) = match node.opcode {
            Opcode::Fence => return Ok(()),
            Opcode::Alloca => {
                result.push(Word::new(self.allocate(node.alloca_size().into(), access.alignment)?));
                return Ok(());
            }
            Opcode::DynamicAlloca => {
                let size = self.frame.scalar(operands[0], self.lane).used_as("the size of an alloca")?;
                result.push(Word::new(self.allocate(size, access.alignment)?));
                return Ok(());
            }
            Opcode::MemCopy | Opcode::MemMove | Opcode::MemSet => return self.fill(node.opcode, operands, access),
            Opcode::Intrinsic(_) => (self.buffer_place(operands)?, &operands[5..]),
            _ => (Place { pointer: self.pointer(operands[0], access.alignment)?, room: u64::MAX }, &operands[1..]),
        };
        let (frame, lane) = (self.frame, self.lane);
        match node.opcode {
            Opcode::Load | Opcode::Intrinsic(BufferLoad) => self.load(place, node.ty, access.narrowing, result),
            Opcode::Store | Opcode::Intrinsic(BufferStore) => {
                self.store(place, frame.ty(data[0]), access.narrowing, frame.get(data[0], lane))
            }
            Opcode::AtomicRmw | Opcode::Intrinsic(BufferAtomic) => {
                let ty = frame.ty(data[0]);
                self.load(place, ty, Narrowing::None, result)?;
                let new = arithmetic::atomic(access.operation, ty, result, frame.get(data[0], lane), self.mode)?;
                result.truncate(frame.program.slots[instruction].length);
                self.store(place, ty, Narrowing::None, &new)
            }
            Opcode::CmpXchg | Opcode::Intrinsic(BufferCmpXchg) => {
                self.load(place, node.ty, Narrowing::None, result)?;
                let (expected, new) = (frame.get(data[0], lane), frame.get(data[1], lane));
                result.iter().chain(expected).try_for_each(|word| word.used_as("a compared value").map(drop))?;
                if result == expected { self.store(place, node.ty, Narrowing::None, new) } else { Ok(()) }
            }
            _ => Err(ErrorKind::Unsupported("this access")),
        }
    }

    /// Makes the callee's own copy of an argument, and gives its address.
    pub fn copy_to_stack(&mut self, source: Value, ty: Type, declared: &Argument) -> Result<Word, ErrorKind> {
        let (source, size) = (self.pointer(source, 1)?, self.aggregates.size(ty));
        let address = self.allocate(size, declared.alignment.unwrap_or(self.aggregates.alignment(ty)))?;
        self.read(source, size as usize)?;
        self.write(Pointer { space: AddressSpace::Private, address, ..source }, size as usize)?;
        Ok(Word::new(if source.space == AddressSpace::Flat { PRIVATE_APERTURE << 32 | address } else { address }))
    }

    /// Moves a counter by the size of the group. Its first thread does that, and the others copy the old value.
    fn count_threads(
        &mut self,
        instruction: Value,
        intrinsic: Intrinsic,
        result: &mut Vec<Word>,
    ) -> Result<(), ErrorKind> {
        let group = self.frame.group;
        if self.lane != group.first() {
            result.extend(self.frame.get(instruction, group.first()));
            return Ok(());
        }
        let place =
            Place { pointer: self.pointer(self.frame.program.function.operands(instruction)[0], 4)?, room: u64::MAX };
        self.load(place, Type::I32, Narrowing::None, result)?;
        let operation = if intrinsic == Intrinsic::DsAppend { AtomicOperation::Add } else { AtomicOperation::Sub };
        let new = arithmetic::atomic(operation, Type::I32, result, &[Word::new(group.count() as u64)], self.mode)?;
        self.store(place, Type::I32, Narrowing::None, &new)
    }

    /// Of the rows of 16 elements of `width` bits that 16 lanes address in LDS.
    fn read_column(&mut self, address: Value, width: u32, ty: Type, result: &mut Vec<Word>) -> Result<(), ErrorKind> {
        let (bits, own) = (if width == 6 { 96 } else { 64 }, self.lane);
        if self.frame.group.count() != 64 || ty.bits() != bits {
            return Err(ErrorKind::Unsupported("this transposing read"));
        }
        let each = (bits / width) as usize;
        let items = (0..each).map(|row| 16 * row + own % 16).map(|item| (own & !15 | (item / each), item % each));
        self.gather(address, Type::int(width).vector(each as u32), (bits / 8).next_power_of_two(), items, ty, result)
    }

    /// Of the rows of eight elements of `width` bits that eight lanes address in global memory.
    fn load_column(&mut self, address: Value, width: u32, ty: Type, result: &mut Vec<Word>) -> Result<(), ErrorKind> {
        let (lanes, own) = (self.frame.group.count(), self.lane);
        if own >= lanes || lanes % 32 != 0 || ty.bits() * lanes as u32 != 256 * width {
            return Err(ErrorKind::Unsupported("this transposing load"));
        }
        let items = (4 * (own / 32)..).take(256 / lanes).map(|row| (own & 24 | row, own % 8));
        self.gather(address, Type::int(width).vector(8), 1, items, ty, result)
    }

    /// Makes a value of elements of the vectors at other lanes' addresses. Each item is a lane and an index.
    fn gather(
        &mut self,
        address: Value,
        vector: Type,
        alignment: u32,
        items: impl Iterator<Item = (usize, usize)>,
        ty: Type,
        result: &mut Vec<Word>,
    ) -> Result<(), ErrorKind> {
        let (own, mut elements, mut loaded) = (self.lane, Vec::new(), Vec::new());
        for (lane, index) in items {
            self.lane = lane;
            loaded.clear();
            let place = Place { pointer: self.pointer(address, alignment)?, room: u64::MAX };
            self.load(place, vector, Narrowing::None, &mut loaded)?;
            elements.push(loaded[index]);
        }
        self.lane = own;
        word::pack(self.aggregates, vector.element().vector(elements.len() as u32), &elements, self.image);
        word::unpack(self.aggregates, ty, self.image, 0, result);
        Ok(())
    }

    fn load_to_lds(&mut self, operands: &[Value], lds_operand: usize) -> Result<(), ErrorKind> {
        let [lds, size, offset] = [0, 1, 2].map(|index| operands[lds_operand + index]);
        if !self.frame.agrees(lds) {
            return Err(ErrorKind::Divergent("the LDS address of a load into LDS"));
        }
        let [size, offset] = [size, offset].map(|field| self.frame.scalar(field, self.lane).bits);
        let offset = word::sign_extend(offset, 32) as u64;
        let mut source = match operands {
            &[address, _, _, _, _] => Place { pointer: self.pointer(address, 1)?, room: u64::MAX },
            _ => self.buffer_place(operands)?,
        };
        source.pointer.address = source.pointer.address.wrapping_add(offset);
        if source.room != u64::MAX {
            source.room = source.room.saturating_sub(offset);
        }
        self.read(source.pointer, source.bytes_inside(size as usize))?;
        let written = size.max(4) as usize;
        self.image.bits.resize(written, 0);
        self.image.undefined.resize(written, 0);
        let mut slot = self.pointer(lds, 1)?;
        let stride = Intrinsic::lds_slot_bytes(size).expect("it is verified");
        slot.address = slot.address.wrapping_add(offset).wrapping_add(stride * self.lane as u64);
        self.write(slot, written)
    }

    fn allocate(&mut self, size: u64, alignment: u32) -> Result<u64, ErrorKind> {
        let stack = &mut self.memory.private[self.thread];
        let mut end = stack.bits.len() as u64;
        let address = layout::take(&mut end, size, alignment, MOST_PRIVATE)?;
        stack.resize(end as usize);
        Ok(address)
    }

    fn pointer(&self, value: Value, alignment: u32) -> Result<Pointer, ErrorKind> {
        let space = self.frame.ty(value).address_space().expect("an address is a pointer");
        let address = self.frame.scalar(value, self.lane).used_as("an address")?;
        if address & u64::from(alignment - 1) != 0 {
            return Err(ErrorKind::Misaligned { address, alignment });
        }
        Ok(Pointer { space, address, thread: self.thread })
    }

    /// A raw access is checked by its offset, without the scalar offset, and a structured one by its index.
    fn buffer_place(&mut self, operands: &[Value]) -> Result<Place, ErrorKind> {
        let (frame, lane) = (self.frame, self.lane);
        word::pack(self.aggregates, frame.ty(operands[0]), frame.get(operands[0], lane), self.image);
        if self.image.undefined.iter().any(|&mask| mask != 0) {
            return Err(ErrorKind::Undefined("a buffer resource"));
        }
        let resource = u128::from_le_bytes(self.image.bits[..].try_into().expect("a resource has 128 bits"));
        let field = |low: u32, width: u32| (resource >> low) as u64 & word::ones(width);
        let (base, stride, records) = (field(0, 48), field(48, 14), field(64, 32));
        if field(62, 2) != 0 || field(119, 1) != 0 {
            return Err(ErrorKind::Unsupported("a swizzled buffer"));
        }
        let operand = |index: usize| frame.scalar(operands[index], lane).used_as("the offset in a buffer");
        let (offset, scalar_offset) = (operand(2)?, operand(3)?);
        let is_raw = frame.program.function[operands[1]].opcode == Opcode::Undefined;
        let index = if is_raw { 0 } else { operand(1)? };
        let room = match (is_raw || stride == 0, index < records) {
            (true, _) => records.saturating_sub(offset),
            (false, true) => u64::MAX,
            (false, false) => 0,
        };
        let address = base + index * stride + offset + scalar_offset;
        Ok(Place { pointer: Pointer { space: AddressSpace::Global, address, thread: self.thread }, room })
    }

    fn load(&mut self, place: Place, ty: Type, narrowing: Narrowing, result: &mut Vec<Word>) -> Result<(), ErrorKind> {
        let stored = narrowed(ty, narrowing);
        let size = word::stored_size(self.aggregates, stored);
        if place.bytes_inside(size) == size {
            let (bytes, offset) = self.memory.locate(place.pointer, size, Purpose::Read)?;
            word::unpack(self.aggregates, stored, bytes, offset, result);
        } else {
            self.read(place.pointer, place.bytes_inside(size))?;
            self.image.bits.resize(size, 0);
            self.image.undefined.resize(size, 0);
            word::unpack(self.aggregates, stored, self.image, 0, result);
        }
        if matches!(narrowing, Narrowing::S8 | Narrowing::S16) {
            result[0] = result[0].rearrange(|bits| word::sign_extend(bits, stored.bits()) as u64).cut(ty.bits());
        }
        Ok(())
    }

    fn store(&mut self, place: Place, ty: Type, narrowing: Narrowing, words: &[Word]) -> Result<(), ErrorKind> {
        word::pack(self.aggregates, narrowed(ty, narrowing), words, self.image);
        self.write(place.pointer, place.bytes_inside(self.image.bits.len()))
    }

    fn fill(&mut self, opcode: Opcode, operands: &[Value], access: Access) -> Result<(), ErrorKind> {
        let size = self.frame.scalar(operands[2], self.lane).used_as("a length")? as usize;
        if size == 0 {
            return Ok(());
        }
        let destination = self.pointer(operands[0], access.alignment)?;
        if opcode == Opcode::MemSet {
            let byte = self.frame.scalar(operands[1], self.lane);
            let (bytes, offset) = self.memory.locate(destination, size, Purpose::Write)?;
            bytes.bits[offset..][..size].fill(byte.bits as u8);
            bytes.undefined[offset..][..size].fill(byte.undefined as u8);
            return Ok(());
        }
        self.read(self.pointer(operands[1], access.alignment)?, size)?;
        self.write(destination, size)
    }

    fn read(&mut self, pointer: Pointer, size: usize) -> Result<(), ErrorKind> {
        self.image.resize(0);
        if size > 0 {
            let (bytes, offset) = self.memory.locate(pointer, size, Purpose::Read)?;
            self.image.resize(size);
            self.image.copy(0, bytes, offset, size);
        }
        Ok(())
    }

    fn write(&mut self, pointer: Pointer, size: usize) -> Result<(), ErrorKind> {
        if size > 0 {
            let (bytes, offset) = self.memory.locate(pointer, size, Purpose::Write)?;
            bytes.copy(offset, self.image, 0, size);
        }
        Ok(())
    }
}

fn narrowed(ty: Type, narrowing: Narrowing) -> Type {
    match narrowing {
        Narrowing::None => ty,
        Narrowing::U8 | Narrowing::S8 => Type::I8,
        Narrowing::U16 | Narrowing::S16 => Type::I16,
    }
}
