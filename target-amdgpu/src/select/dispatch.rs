//! Sends each instruction to the file of its subject, and selects those that only rename or extend dwords.

use super::Selector;
use super::conditions::IdleBits;
use crate::emitter::Word;
use cranelift_entity::EntityRef;
use gpuc_cfg::Divergence;
use gpuc_frontend::Diagnostic;
use gpuc_frontend::analysis::divergence;
use gpuc_frontend::ir::{Intrinsic, Opcode, PackedConversion, Properties, Type, Value};
use gpuc_isa_amdgpu::Opcode::*;

impl Selector<'_> {
    pub(super) fn select_instruction(&mut self, value: Value) -> Result<(), Diagnostic> {
        use Intrinsic::*;
        let node = &self.function[value];
        self.locate(value);
        let mut selected = Some(());
        match node.opcode {
            Opcode::Alloca => self.select_alloca(value),
            Opcode::Offset if self.is_folded(value) => {}
            Opcode::Load => self.select_load(value),
            Opcode::Store => self.select_store(value),
            Opcode::AtomicRmw | Opcode::CmpXchg => {
                let place = self.place(value, self.dword_count(node.ty));
                selected = self.select_atomic(value, &place, &self.function.operands(value)[1..]);
            }
            Opcode::Fence => self.out.fence(node.access()),
            Opcode::Trap => self.select_trap(),
            Opcode::Opaque if node.ty == Type::VOID => self.out.wait(gpuc_isa_amdgpu::Counters::empty()),
            Opcode::Compose => self.select_compose(value),
            Opcode::ExtractElement => self.select_extract(value),
            Opcode::ExtractField => self.select_field(value),
            Opcode::Intrinsic(access @ (BufferLoad | BufferStore | BufferAtomic | BufferCmpXchg)) => {
                selected = self.select_buffer_access(value, access);
            }
            Opcode::Intrinsic(access) if access.is_formatted() => self.select_formatted_access(value),
            Opcode::Intrinsic(intrinsic) if intrinsic.is_of_calling_convention() => {
                self.select_convention(value, intrinsic)
            }
            Opcode::Intrinsic(kind @ (AssemblyCompute | AssemblyEffect | AssemblyAccess)) => {
                self.select_assembly(value, kind).map_err(|message| Diagnostic::new(node.position, message))?;
            }
            Opcode::Intrinsic(ScalarOutput | VectorOutput) => self.select_output(value),
            Opcode::Intrinsic(marker @ (SetInactive | WholeWave | WholeWaveStart | WholeWaveInput)) => {
                self.select_whole_wave(value, marker).map_err(|message| Diagnostic::new(node.position, message))?;
            }
            Opcode::Intrinsic(Matrix) => selected = self.select_matrix(value),
            Opcode::Intrinsic(swap @ (Permlane16Swap | Permlane32Swap)) => {
                selected = self.select_lane_swap(value, swap)
            }
            Opcode::Intrinsic(DsReadTr16) => selected = self.select_transposed_load(value, DsReadB64TrB16),
            Opcode::Intrinsic(DsReadTr8) => selected = self.select_transposed_load(value, DsReadB64TrB8),
            Opcode::Intrinsic(DsReadTr6) => selected = self.select_transposed_load(value, DsReadB96TrB6),
            Opcode::Intrinsic(DsReadTr4) => selected = self.select_transposed_load(value, DsReadB64TrB4),
            Opcode::Intrinsic(GlobalLoadTr16) => selected = self.select_transposed_load(value, GlobalLoadTrB128),
            Opcode::Intrinsic(GlobalLoadTr8) => selected = self.select_transposed_load(value, GlobalLoadTrB64),
            Opcode::Intrinsic(Prefetch) => selected = self.select_prefetch(value, SPrefetchData),
            Opcode::Intrinsic(BufferPrefetch) => selected = self.select_prefetch(value, SBufferPrefetchData),
            Opcode::Intrinsic(load) if let Some(lds) = load.lds_operand() => self.select_lds_load(value, load, lds),
            Opcode::Intrinsic(wait @ (AsyncMark | WaitAsyncMark | WaitLdsLoads)) => self.select_lds_wait(value, wait),
            Opcode::Intrinsic(intrinsic) if let Some(conversion) = PackedConversion::of(intrinsic) => {
                selected = self.select_conversion(value, intrinsic, conversion)
            }
            Opcode::Intrinsic(DivScale) => self.select_division_scale(value),
            Opcode::Intrinsic(MqsadU32U8) => self.select_quad_differences(value),
            Opcode::Intrinsic(InverseBallot) => self.select_inverse_ballot(value),
            Opcode::Intrinsic(intrinsic) if node.ty == Type::VOID => selected = self.select_effect(value, intrinsic),
            _ if node.ty == Type::I1 => selected = self.select_condition(value),
            Opcode::Bitcast | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::AddressSpaceCast => {
                self.alias(value, self.operand(value, 0), 0)
            }
            Opcode::Trunc | Opcode::Freeze | Opcode::Opaque => self.alias(value, self.operand(value, 0), 0),
            _ => selected = self.select_word(value).map(|word| self.define_word(value, word)),
        }
        selected.ok_or_else(|| self.unsupported(value))
    }

    fn select_word(&mut self, value: Value) -> Option<Word> {
        let node = &self.function[value];
        match node.opcode {
            Opcode::Select => Some(self.select_choice(value)),
            Opcode::ZExt | Opcode::SExt => Some(self.extend(value)),
            Opcode::Intrinsic(intrinsic) => self
                .select_input(intrinsic)
                .or_else(|| self.select_float(value))
                .or_else(|| self.select_lane_operation(value, intrinsic))
                .or_else(|| self.select_intrinsic(value, intrinsic)),
            Opcode::FpToSi | Opcode::FpToUi | Opcode::FpToSiSat | Opcode::FpToUiSat => self.select_float(value),
            _ if node.ty.is_vector() => self.select_packed(value),
            _ if node.ty.is_float() => self.select_float(value),
            _ if node.ty.bits() == 64 => self.select_wide(value),
            _ => self.select_integer(value),
        }
    }

    /// Uniform integers that start on the vector unit move to the scalar one, where their users can stay.
    fn define_word(&mut self, value: Value, mut word: Word) {
        let node = &self.function[value];
        if word.is_vector() && node.ty == Type::I32 && !self.uniformity.is_divergent(value) {
            let is_converted = matches!(node.opcode, Opcode::FpToSi | Opcode::FpToUi);
            if is_converted || divergence(self.function, value) == Divergence::Never {
                word = self.out.read_first_lane(word);
            }
        }
        self.define(value, &word.dwords());
    }

    /// Makes `value` the dwords of `source` from `skipped` on.
    pub(super) fn alias(&mut self, value: Value, source: Value, skipped: usize) {
        if self.function[source].is(Properties::CONSTANT) {
            let dwords = self.dwords(source);
            self.define(value, &dwords[skipped..]);
        } else {
            let first = self.first_dword(source);
            self.define_at(value, first + skipped);
        }
    }

    fn extend(&mut self, value: Value) -> Word {
        let (source, signed) = (self.operand(value, 0), self.function[value].opcode == Opcode::SExt);
        if self.function[source].ty == Type::I1 {
            return self.choose(source, [if signed { Word::ONES.lower() } else { 1.into() }, 0.into()], false);
        }
        let low = self.word(source);
        let may_be_negative = signed && self.known[source].unsigned_bits() == 32;
        Word::pair(low, if may_be_negative { self.out.binary(Opcode::AShr, low, 31.into()) } else { Word::ZERO })
    }

    /// Of `DivScale`, the only aggregate in legal IR.
    fn select_field(&mut self, value: Value) {
        let scaled = self.operand(value, 0);
        let first = self.values.homes[scaled.index()].first;
        if self.function[value].immediate == 0 {
            return self.define_at(value, first as usize);
        }
        let mut mask = Word { low: self.values.pool[first as usize + 2], high: self.values.pool[first as usize + 3] };
        if self.is_temporal(scaled) {
            let per_lane = self.beside(scaled, |this| this.out.emit(VCndmaskB32, &[Word::ZERO, 1.into(), mask]));
            mask = self.out.emit(VCmpNeU32, &[Word::ZERO, per_lane]);
        }
        self.define_condition(value, mask, IdleBits::Unknown);
    }

    #[cold]
    fn unsupported(&self, value: Value) -> Diagnostic {
        let node = &self.function[value];
        let what = match node.opcode {
            Opcode::Intrinsic(Intrinsic::Matrix) => {
                format!("`{}`", node.matrix().name)
            }
            Opcode::AtomicRmw | Opcode::Intrinsic(Intrinsic::BufferAtomic) => {
                format!("`{} {}` of {:?}", node.opcode.name(), node.access().operation.name(), node.ty)
            }
            opcode => format!("`{}` of {:?}", opcode.name(), node.ty),
        };
        let (processor, lanes) = (self.target.processor.name, self.target.wave.lanes());
        Diagnostic::new(node.position, format!("{processor}, in waves of {lanes}, has no instruction for {what}"))
    }
}
