//! Calls, returns and the stack, once the calling convention has given everything its register.

use super::Selector;
use crate::abi::convention::{RETURN_ADDRESS, STACK_POINTER, clobbered};
use crate::emitter::{Dword, Word, operation};
use crate::machine::pseudo;
use crate::machine::registers::{EXEC, FRAME, M0, MARK, SCC};
use cranelift_entity::EntityRef;
use gpuc_frontend::ir::{Intrinsic, Opcode, Type, Value};
use gpuc_isa_amdgpu::Modifiers;
use gpuc_isa_amdgpu::Opcode::{SMaxU32, SMovB32};
use gpuc_mir::{Class, ClobberId, Constraint, File, Operand, Operation, Properties};
use smallvec::SmallVec;

const TRANSFER: Properties = Properties::EFFECTS.union(Properties::BARRIER);

/// What a function's calls and returns share.
#[derive(Default)]
pub(super) struct Linkage {
    /// The registers that the function receives arguments in, with their values once they are defined.
    pub arguments: SmallVec<[(File, u8, Word); 4]>,
    return_address: Option<Word>,
    /// What the stack pointer was when the function started.
    frame: Option<Word>,
    /// How many vector registers the callees name, if they are all known.
    callee_vectors: Option<u32>,
    clobbers: Option<ClobberId>,
}

impl Linkage {
    pub fn new(callee_vectors: Option<u32>) -> Self {
        Self { callee_vectors, ..Self::default() }
    }
}

fn members(set: u64) -> impl Iterator<Item = u8> {
    (0..64).filter(move |register| set >> register & 1 != 0)
}

impl Selector<'_> {
    /// Gives the definitions of a subroutine's arguments and of its return address.
    pub(super) fn receive_arguments(&mut self, definitions: &mut SmallVec<[Operand; 8]>) {
        let (address, word) = self.out.new_word(Class::Scalar, 2);
        definitions.push(address.with(Constraint::Pinned(RETURN_ADDRESS)));
        self.linkage.return_address = Some(word);
        for &value in self.function.blocks().flat_map(|block| self.function.instructions(block)) {
            let Some((file, register)) = self.argument_register(value) else { continue };
            let is_known = self.linkage.arguments.iter().any(|known| (known.0, known.1) == (file, register));
            if !is_known
                && (file, register) != (File::Scalar, STACK_POINTER)
                && self.values.use_counts[value.index()] > 0
            {
                let (definition, word) =
                    self.out.new_word(if file == File::Scalar { Class::Scalar } else { Class::Vector }, 1);
                definitions.push(definition.with(Constraint::Pinned(register)));
                self.linkage.arguments.push((file, register, word));
            }
        }
    }

    /// Comes straight after the inputs.
    pub(super) fn open_frame(&mut self, has_mark: bool) {
        if self.frame.is_subroutine {
            self.linkage.frame = Some(self.out.emit(SMovB32, &[FRAME.into()]));
        }
        if has_mark {
            self.out.push(
                operation(SMovB32, Modifiers::NONE, Properties::EFFECTS),
                &[MARK.into()],
                &[Operand::constant(0)],
            );
        }
    }

    fn argument_register(&self, value: Value) -> Option<(File, u8)> {
        let file = match self.function[value].opcode {
            Opcode::Intrinsic(Intrinsic::ScalarArgument) => File::Scalar,
            Opcode::Intrinsic(Intrinsic::VectorArgument) => File::Vector,
            _ => return None,
        };
        Some((file, self.immediate(value, 0) as u8))
    }

    pub(super) fn select_convention(&mut self, value: Value, intrinsic: Intrinsic) {
        let word = match intrinsic {
            Intrinsic::CallWithRegisters => return self.select_call(value),
            Intrinsic::ReturnWithRegisters => return self.select_return(value),
            Intrinsic::StackTop => {
                let (definition, word) = self.out.new_word(Class::Scalar, 1);
                self.out.push(Operation::new(pseudo::STACK_TOP, Properties::empty()), &[definition, SCC.into()], &[]);
                word
            }
            Intrinsic::HighWaterMark => {
                let level = self.word(self.operand(value, 0));
                let uses = self.out.scalar_uses(SMaxU32, &[MARK.into(), level]);
                self.out.push(
                    operation(SMaxU32, Modifiers::NONE, Properties::EFFECTS),
                    &[MARK.into(), SCC.into()],
                    &uses,
                );
                let (definition, word) = self.out.new_word(Class::Scalar, 1);
                self.out.push(operation(SMovB32, Modifiers::NONE, Properties::EFFECTS), &[definition], &[MARK.into()]);
                word
            }
            _ if self.values.use_counts[value.index()] == 0 => Word::UNDEFINED,
            _ => {
                let register = self.argument_register(value);
                let known = self.linkage.arguments.iter().find(|known| Some((known.0, known.1)) == register);
                let is_frame = register == Some((File::Scalar, STACK_POINTER));
                let word = if is_frame { self.linkage.frame } else { known.map(|known| known.2) };
                word.expect("every argument has been received")
            }
        };
        self.define(value, &word.dwords());
    }

    pub(super) fn select_alloca(&mut self, alloca: Value) {
        let (offset, alignment) = (self.frame.slot_offset(alloca), self.function[alloca].access().alignment);
        let address = match self.linkage.frame {
            None => offset.into(),
            Some(frame) if alignment > self.frame.alignment() => {
                let beyond = self.out.binary(Opcode::Add, frame, (offset + alignment - 1).into());
                self.out.binary(Opcode::And, beyond, alignment.wrapping_neg().into())
            }
            Some(frame) if offset == 0 => frame,
            Some(frame) => self.out.binary(Opcode::Add, frame, offset.into()),
        };
        self.define(alloca, &[address.low]);
    }

    /// An undefined dword needs no register.
    fn pinned(&mut self, value: Value, file: File, register: u8) -> Option<Operand> {
        let dword = self.word(value).low;
        (dword != Dword::UNDEFINED).then(|| {
            let moved = self.out.move_dword(file, dword);
            self.out.registers(moved.into(), 1, file).with(Constraint::Pinned(register))
        })
    }

    fn select_call(&mut self, call: Value) {
        let operands = self.function.operands(call);
        let address = self.word(operands[0]);
        let mut uses = SmallVec::<[Operand; 16]>::from_elem(self.out.scalar_operand(address, 2), 1);
        let [scalars, vectors] = [1, 2].map(|index| members(self.immediate(call, index)));
        let registers = scalars.map(|it| (File::Scalar, it)).chain(vectors.map(|it| (File::Vector, it)));
        uses.extend(
            registers.zip(&operands[3..]).filter_map(|((file, register), &value)| self.pinned(value, file, register)),
        );
        uses.push(EXEC.into());

        let mut definitions = SmallVec::<[Operand; 3]>::new();
        if self.function[call].ty != Type::VOID {
            let (results, dwords) = self.out.new_tuple(Class::Vector, self.dword_count(self.function[call].ty));
            definitions.push(results.with(Constraint::Pinned(0)));
            self.define(call, &dwords);
        }
        definitions.extend([M0.into(), SCC.into()]);
        let clobbers =
            *self.linkage.clobbers.get_or_insert_with(|| self.out.mir.clobbers(clobbered(self.linkage.callee_vectors)));
        self.out.push(Operation { clobbers, ..Operation::new(pseudo::CALL, TRANSFER) }, &definitions, &uses);
    }

    fn select_return(&mut self, instruction: Value) {
        let address = self.linkage.return_address.expect("only a subroutine returns");
        let address = self.out.registers(address, 2, File::Scalar).with(Constraint::Pinned(RETURN_ADDRESS));
        let mut uses = SmallVec::<[Operand; 8]>::from_slice(&[address, EXEC.into()]);
        let results = (0..).zip(self.function.operands(instruction));
        uses.extend(results.filter_map(|(register, &value)| self.pinned(value, File::Vector, register)));
        self.out.push(Operation::new(pseudo::RETURN, TRANSFER), &[], &uses);
    }
}
